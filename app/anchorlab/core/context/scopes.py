"""How far each cue reaches. A wrongly marked mention hides a real case, so a scope ends wherever it is in doubt."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anchorlab.core import text
from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.context.cues import Grammar, Reach
from anchorlab.core.context.phrases import Found
from anchorlab.core.marks import Mark
from anchorlab.core.steps import Step, among, last_of, next_of
from anchorlab.core.stream import TokenStream

# In tokens.
FEW_WORDS = 3
PHRASE = 8  # after a cue, or after the "or" of a list
LIST_ITEM = 4  # anything longer between two commas is more likely a clause
LIST = 40
LABEL = 5

_FORWARD = Reach.NEXT_WORD | Reach.NEXT_WORDS | Reach.NEXT_PHRASE | Reach.NEXT_LIST


class Scopes(NamedTuple):
    """Spans of a step, each with the cue that marks it."""

    start: Ints
    stop: Ints
    cue_start: Ints
    cue_stop: Ints


class Punctuation:
    """[vocabulary] the tokens that bound scopes in any language."""

    def __init__(self, stream: TokenStream) -> None:
        self.ends_sentence = stream.ends_sentence
        self.is_word = stream.is_word
        self.comma = among(stream, ",")
        self.colon = among(stream, ":")
        self.asks = among(stream, ":?")
        self.closes_box = among(stream, "]☐☑☒")
        self.bullet = among(stream, [text.BULLET])
        self.stops = ~self.is_word & ~self.comma


class Clauses:
    """The bounds in one step. Each is a sorted array of gaps, where gap p lies just before position p."""

    def __init__(self, step: Step, found: Found, new_line: Bools, punctuation: Punctuation) -> None:
        self.step, self.found, self.new_line, self.punctuation = step, found, new_line, punctuation
        self.commas = np.flatnonzero(punctuation.comma[step.tokens])
        self.ands = found.start[found.playing(Grammar.AND)]
        self.ors = found.start[found.playing(Grammar.OR)]
        self.joints = _merged(self.commas, self.ands)
        self.verbs = found.start[found.playing(Grammar.VERBS)]
        stops = np.flatnonzero(punctuation.stops[step.tokens])
        lines = np.flatnonzero(new_line)
        self.ends = _merged(stops, lines)  # what a scope cannot pass, going forward
        self.begins = _merged(stops + 1, lines, self.commas + 1)  # and going back

    def scopes(self, mark: Mark) -> Iterator[Scopes]:
        """The spans that this mark's cues govern."""
        found = self.found
        bounds = (found.roles[mark] != 0) | found.playing(Grammar.STOPS | Grammar.SUBJECTS | Grammar.VERBS)
        if mark is not Mark.NEGATED:
            # "If the patient becomes confused" and "mother had a stroke and was confused" run on past a clause.
            clause = Grammar.STOPS if mark is Mark.HYPOTHETICAL else Grammar.STOPS | Grammar.SUBJECTS
            bounds = bounds if mark is Mark.HISTORICAL else (found.roles[mark] != 0) | found.playing(clause)
        answers = self._answers(mark)
        yield self._forward(mark, bounds, found.reaching(mark, _FORWARD) & ~answers)
        yield self._backward(mark, bounds)
        yield self._labels(answers)
        yield self._boxes(found.reaching(mark, Reach.BOX))

    def _forward(self, mark: Mark, bounds: Bools, chosen: Bools) -> Scopes:
        found, at = self.found, self.step.tokens_at
        cue_start, cue_stop, reach = found.start[chosen], found.stop[chosen], found.roles[mark][chosen]
        start = cue_stop + self.punctuation.colon[at(cue_stop)]  # "denies: fever"
        limit = np.minimum(next_of(self.ends, start), next_of(found.start[bounds], start))
        limit = np.minimum(limit, start + LIST)
        # The word before a colon is a label with an answer of its own: "no pain confusion: yes".
        limit -= self.punctuation.colon[at(limit)] & (limit > start + 1)

        dividers = _merged(self.joints, self.ors)
        item_end = np.minimum(next_of(dividers, dividers + 1), next_of(self.ends, dividers))
        item_end = np.minimum(item_end, next_of(found.start[bounds], dividers))
        long_items = dividers[(item_end - dividers - 1 > LIST_ITEM) & np.isin(dividers, self.joints)]
        first_joint = next_of(self.joints, start)
        list_limit = np.minimum(limit, next_of(long_items, start))
        runs_on = np.minimum(next_of(dividers, start), limit) - start > PHRASE

        # "No fever, rash or cough" is one list. Without the "or", the commas may as well divide statements.
        closer = next_of(self.ors, np.minimum(first_joint, limit))
        closed = closer < np.minimum(list_limit, next_of(self.ands, start))
        phrase_stop = np.minimum(limit, np.where(closed, next_of(self.joints, closer), first_joint))
        # In "denies fever, seizure occurred", the last item is the subject of the next clause.
        list_stop = np.where(np.isin(list_limit, self.verbs), last_of(self.joints, list_limit), list_limit)
        stop = np.where(reach & Reach.NEXT_LIST.value, np.maximum(list_stop, phrase_stop), phrase_stop)
        stop = np.minimum(stop, np.maximum(last_of(dividers, stop) + 1, start) + PHRASE)
        stop = np.where(runs_on, start + PHRASE, stop)

        near = np.where(reach & Reach.NEXT_WORDS.value, FEW_WORDS, 1)
        near_stop = np.minimum.reduce(
            [limit, first_joint, start + near, next_of(found.start[found.playing(Grammar.LINKS)], start + 1)]
        )
        far = reach & (Reach.NEXT_PHRASE | Reach.NEXT_LIST).value
        return Scopes(start, np.where(far, stop, near_stop), cue_start, cue_stop)

    def _backward(self, mark: Mark, bounds: Bools) -> Scopes:
        found = self.found
        chosen = found.reaching(mark, Reach.PREVIOUS_WORD | Reach.PREVIOUS_WORDS | Reach.PREVIOUS_PHRASE)
        cue_start, reach = found.start[chosen], found.roles[mark][chosen]
        whole = reach & Reach.PREVIOUS_PHRASE.value
        words = np.where(whole, LABEL, np.where(reach & Reach.PREVIOUS_WORDS.value, 2, 1))
        clause = found.stop[bounds | found.playing(Grammar.AND | Grammar.VERBS | Grammar.SUBJECTS)]
        link = np.where(whole, 0, last_of(found.stop[found.playing(Grammar.LINKS)], cue_start + 1))
        start = np.maximum.reduce(
            [last_of(self.begins, cue_start + 1), last_of(clause, cue_start + 1), link, cue_start - words]
        )
        return Scopes(start, cue_start, cue_start, found.stop[chosen])

    def _answers(self, mark: Mark) -> Bools:
        """[phrase] is the whole answer to a label: "confusion: none", but not "lungs: no wheeze"."""
        found, at, punctuation = self.found, self.step.tokens_at, self.punctuation
        answers = found.reaching(mark, Reach.ANSWER)
        start, stop = found.start[answers], found.stop[answers]
        asked = punctuation.asks[at(start - 1)]
        closed = ~punctuation.is_word[at(stop)] & ~punctuation.colon[at(stop)] | self.new_line[stop]
        # A dash is no token, so "confusion - none" shows only as a short line that ends in its answer.
        whole_line = (start - last_of(self.begins, start + 1) <= 2) & (
            punctuation.ends_sentence[at(stop)] & ~punctuation.is_word[at(stop + 1)] | self.new_line[stop]
        )
        answers[answers] = asked & (closed | punctuation.colon[at(stop + 1)]) | whole_line
        return answers

    def _labels(self, answers: Bools) -> Scopes:
        cue_start = self.found.start[answers]
        asked = self.punctuation.asks[self.step.tokens_at(cue_start - 1)]
        stop = cue_start - asked
        clause = self.found.stop[answers | self.found.playing(Grammar.STOPS)]
        start = np.maximum.reduce([last_of(self.begins, stop + 1), last_of(clause, stop + 1), stop - LABEL])
        return Scopes(start, stop, cue_start, self.found.stop[answers])

    def _boxes(self, chosen: Bools) -> Scopes:
        """An unticked box governs the words after it, or those before it on a line that ends with a box."""
        cue_start, cue_stop = self.found.start[chosen], self.found.stop[chosen]
        if not len(cue_start):
            return Scopes(cue_start, cue_stop, cue_start, cue_stop)
        line_ends = np.flatnonzero(self.step.line_start | self.punctuation.ends_sentence[self.step.tokens])
        trailing = self.punctuation.closes_box[self.step.tokens_at(next_of(line_ends, cue_stop) - 1)]
        label_stop = cue_start - self.punctuation.colon[self.step.tokens_at(cue_start - 1)]
        label_start = np.maximum(last_of(self.begins, label_stop + 1), label_stop - PHRASE)
        item_stop = np.minimum(next_of(self.ends, cue_stop), next_of(line_ends, cue_stop))
        item_stop = np.minimum(item_stop, cue_stop + LIST)
        return Scopes(
            np.where(trailing, label_start, cue_stop), np.where(trailing, label_stop, item_stop), cue_start, cue_stop
        )


def _merged(*places: Ints) -> Ints:
    return np.sort(np.concatenate(places), kind="stable")  # merges sorted runs in linear time
