"""Decide from its surroundings whether a listed phrase is a cue, and which way it points."""

import numpy as np

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.text.assertion.clauses import Clauses, count_between, holds, merged
from anchorlab.core.text.assertion.roles import BACKWARD, FORWARD, Grammar, Reach
from anchorlab.core.text.token_stream import last_of, next_of
from anchorlab.core.text.tokenizer import Layout

SIGN_DISTANCE = 5  # in tokens, to the next sign of a series: "fever (-) cough (+)"

_ENDS_A_NAME = Grammar.STOPS | Grammar.SUBJECTS | Grammar.VERBS | Grammar.PREDICATES | Grammar.TIMES
_ENDS_A_NAME |= Grammar.AND | Grammar.OR


def direct_cues(clauses: Clauses, reach: Ints) -> None:
    """Change each phrase's Reach, in place, to the one that it has where it stands."""
    _drop_unless_opening(clauses, reach)
    _drop_confirmed(clauses, reach)
    _direct_labels(clauses, reach)
    _direct_names(clauses, reach)
    _direct_verdicts(clauses, reach)
    _direct_signs(clauses, reach)


def _drop_unless_opening(clauses: Clauses, reach: Ints) -> None:
    """Some words are cues only where they open a clause, as in an order: "check HIV", "should bleeding occur"."""
    chosen = np.flatnonzero(reach & Reach.OPENING.value != 0)
    reach[chosen[~clauses.opens_clause(clauses.phrases.start[chosen])]] = 0


def _drop_confirmed(clauses: Clauses, reach: Ints) -> None:
    """A provisional cue is none if its sentence gives the outcome: "tested for flu, which was positive"."""
    chosen = np.flatnonzero(reach & Reach.PROVISIONAL.value != 0)
    if len(chosen):
        start = clauses.phrases.start[chosen]
        statements = merged(clauses.sentence_ends, clauses.lines)
        outcomes = clauses.phrases.start[reach & Reach.CONFIRMED_BY.value != 0]
        is_confirmed = count_between(outcomes, last_of(statements, start + 1), next_of(statements, start + 1)) > 0
        reach[chosen[is_confirmed]] = 0


def _direct_labels(clauses: Clauses, reach: Ints) -> None:
    """A label is a cue only where it opens its clause and has a colon or dash: "Mother: asthma"."""
    chosen = np.flatnonzero(reach & Reach.LABEL.value != 0)
    if len(chosen):
        start, stop = clauses.phrases.start[chosen], clauses.phrases.stop[chosen]
        is_label = clauses.opens_clause(start) & (
            clauses.kinds.colon[clauses.at(stop)] | clauses.batch.written(stop, Layout.DASH)
        )
        reach[chosen[is_label]] = Reach.NEXT_LIST.value


def _direct_names(clauses: Clauses, reach: Ints) -> None:
    """A result points back, as in "HIV negative", unless it stands before its noun: "with negative cultures"."""
    chosen = np.flatnonzero((reach & Reach.PREVIOUS_NAME.value != 0) & (reach & FORWARD.value != 0))
    if len(chosen):
        phrases = clauses.phrases
        start = phrases.start[chosen]
        opens = clauses.opens_clause(start) | clauses.plays(start - 1, Grammar.LINKS)
        opens |= holds(phrases.stop[phrases.playing(_ENDS_A_NAME)], start)
        reach[chosen] &= np.where(opens & _name_follows(clauses, chosen), FORWARD.value, BACKWARD.value)


def _direct_verdicts(clauses: Clauses, reach: Ints) -> None:
    """A verdict points to the name after it or, if none follows, back: "unlikely delirium", "delirium unlikely"."""
    chosen = np.flatnonzero(reach & Reach.VERDICT.value != 0)
    if len(chosen):
        start, stop = clauses.phrases.start[chosen], clauses.phrases.stop[chosen]
        is_query = clauses.kinds.question[clauses.at(start)]
        leads = _name_follows(clauses, chosen) & ~(is_query & clauses.batch.written(start, Layout.JOINED))
        # The words after a question may be its answer, so it is in doubt only if there are none.
        is_last = (clauses.kinds.ends_sentence | clauses.kinds.comma | clauses.kinds.closes)[clauses.at(stop)]
        trails = ~leads & (~is_query | is_last | _heading_follows(clauses, stop))
        reach[chosen] |= np.select([leads, trails], [Reach.NEXT_PHRASE.value, Reach.PREVIOUS_PHRASE.value], 0)


def _heading_follows(clauses: Clauses, gaps: Ints) -> Bools:
    """Whether a line begins at each gap with a label that names no speaker, as "A:" and "Patient:" do."""
    end = clauses.next_end(gaps + 1)
    in_capitals = clauses.batch.written(gaps, Layout.CAPITALS) & ~clauses.kinds.one_character[clauses.at(gaps)]
    is_name = (in_capitals | (clauses.word_count(gaps, end) > 1)) & ~holds(clauses.starts(Grammar.SUBJECTS), gaps)
    return np.asarray(clauses.starts_line(gaps) & clauses.kinds.colon[clauses.at(end)] & is_name)


def _direct_signs(clauses: Clauses, reach: Ints) -> None:
    """Between two words, a sign goes the way of its clause: "(+) cough (-) fever", but "fever (-) cough (+)"."""
    chosen = np.flatnonzero(reach & Reach.SIGN.value != 0)
    if not len(chosen):
        return
    phrases, kinds, tokens = clauses.phrases, clauses.kinds, clauses.batch.tokens
    start, stop = phrases.start[chosen], phrases.stop[chosen]
    after_punctuation = np.flatnonzero((kinds.comma | kinds.colon | kinds.ends_sentence)[tokens]) + 1
    clause_starts = merged(
        after_punctuation, clauses.lines, clauses.dashes, phrases.stop[phrases.playing(_ENDS_A_NAME)]
    )
    first = last_of(clause_starts, start + 1)
    ticks = np.flatnonzero(kinds.tick[tokens])
    signs = merged(start, ticks[kinds.plus[tokens[ticks]] | kinds.opens[clauses.at(ticks - 1)]])
    leads = _name_follows(clauses, chosen)
    is_prefix = leads & (next_of(signs, first) <= next_of(clauses.words, first))
    # With no other sign to show the way, it marks neither: "pharyngitis (-) strep test".
    line_end = next_of(merged(clauses.lines, clauses.sentence_ends), stop)
    is_suffix = ~leads | (next_of(signs, stop) < np.minimum(line_end, stop + SIGN_DISTANCE))
    reach[chosen] |= np.select([is_prefix, is_suffix], [Reach.NEXT_PHRASE.value, Reach.PREVIOUS_WORDS.value], 0)


def _name_follows(clauses: Clauses, chosen: Ints) -> Bools:
    stop = clauses.phrases.stop[chosen]
    other_word = clauses.plays(stop, Grammar.LINKS) | holds(clauses.starts(_ENDS_A_NAME), stop)
    return np.asarray(clauses.word_follows(stop) & ~other_word & ~clauses.batch.written(stop, Layout.DASH))
