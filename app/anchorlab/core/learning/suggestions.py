"""Anchors that the user might add."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from anchorlab.core.anchoring import Anchoring, count_observations
from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.definition import Anchor, Definition, Scope
from anchorlab.core.index import Index
from anchorlab.core.learning.distinct import distinct_terms
from anchorlab.core.learning.features import Features, term_name
from anchorlab.core.learning.hiding import find_hidden, hidden_terms, kin_terms
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.picking import best_of
from anchorlab.core.learning.presence import held
from anchorlab.core.learning.ranking import Ranking
from anchorlab.core.learning.resemblance import anchor_wordings, find_mentions, resemblance
from anchorlab.core.learning.spelling import spelling_neighbours
from anchorlab.core.learning.wording import MIN_PATIENTS
from anchorlab.core.matching import token_ids
from anchorlab.core.patterns import MAX_LENGTH, Words, write_words
from anchorlab.core.text import tokenize

LIMIT = 40
_LOOKED_AT = 200
_FEW_NEW = 0.05  # of the anchored; a wording that brings fewer new patients sinks in the list
_NOBODY = 0.1  # patients
_SPELLINGS = 5  # offered for each anchor with a word that the cohort hardly has


@dataclass(frozen=True, eq=False)
class Suggestion:
    anchor: str
    description: str
    patients: int  # whom it matches
    new_patients: int  # whom adding it would anchor
    strength: float  # falls down the list


@dataclass(frozen=True, eq=False)
class Suggestions:
    similar: tuple[Suggestion, ...]  # "also written as"
    weights: tuple[Suggestion, ...]  # "seen with"


def suggest(
    index: Index, lexicon: Lexicon, features: Features, definition: Definition, anchoring: Anchoring, ranking: Ranking
) -> Suggestions:
    free = ~anchoring.anchored & ~anchoring.vetoed

    def offer(text: str, description: str, strength: float, rows: Ints | None) -> Suggestion:
        if rows is None:
            rows = np.flatnonzero(count_observations(index, definition, Anchor(text)))
        return Suggestion(text, description, len(rows), int(free[rows].sum()), float(strength))

    def new_patients(terms: Ints) -> Floats:
        return np.asarray(free.astype(float) @ held(features.by_term[:, terms]))

    def usefulness(new: Floats) -> Floats:
        return np.asarray(np.sqrt(new / (new + 1 + _FEW_NEW * anchoring.anchored.sum())))

    def offers(terms: Ints, strengths: Floats, worth: Floats) -> list[Suggestion]:
        best = best_of(worth, len(terms))
        best = best[list(islice(distinct_terms(lexicon, features, terms[best], strengths[best]), LIMIT))]
        holders = held(features.by_term[:, terms[best]])
        whole = definition.learn_from.scope == Scope()  # an anchor also reads what the model does not
        return [
            offer(
                term_name(lexicon, features, term),
                lexicon.descriptions[term] if term < len(lexicon.names) else "",
                strength,
                rows if whole else None,
            )
            for term, strength, rows in zip(
                terms[best], worth[best], np.split(holders.indices, holders.indptr[1:])[:-1], strict=True
            )
        ]

    wordings, hidden = anchor_wordings(definition), find_hidden(index, definition)
    kin = kin_terms(lexicon, hidden)
    if ranking.model and ranking.trace:
        terms, strengths = ranking.trace.similar[:_LOOKED_AT], ranking.trace.similar_strengths[:_LOOKED_AT]
        seen, record = ranking.trace.terms[ranking.model.record > 0], ranking.model.record[ranking.model.record > 0]
        # A companion that brings nobody stays in the list, but low.
        weights = offers(seen, record, record * usefulness(np.maximum(new_patients(seen), _NOBODY)))
    else:
        alike = resemblance(index, lexicon, find_mentions(index, wordings))
        terms = best_of(alike * (kin | ~hidden_terms(lexicon, features, hidden)[: lexicon.written]), _LOOKED_AT)
        strengths, weights = alike[terms] / alike[terms].max(initial=0), []

    terms, strengths = terms[terms < lexicon.written], strengths[terms < lexicon.written]
    new = new_patients(terms)
    worth = strengths * usefulness(new)
    worth[kin[terms] & (2 * new < features.affirmed[terms])] = 0  # "severe joint" only runs into "joint pain"
    respelled = dict.fromkeys(text for words in wordings for text in _respellings(index, words, hidden.alone))
    similar = [offer(text, "", 1, None) for text in respelled]
    similar += [each for each in offers(terms, strengths, worth) if each.anchor not in respelled]
    return Suggestions(tuple(each for each in similar if each.new_patients)[:LIMIT], tuple(weights))


def _respellings(index: Index, words: Words, hidden: Bools) -> list[str]:
    """The anchor with its rarest word respelled, if the cohort hardly has that word."""
    start = index.postings.start
    mentions = [start[(ids := token_ids(index, token)).stop] - start[ids.start] for token in words.tokens]
    if mentions[place := int(np.argmin(mentions))] >= MIN_PATIENTS:
        return []
    others = spelling_neighbours(index, words.tokens[place].removesuffix("*"), _SPELLINGS)
    others = [other for other in others if not hidden[index.stream.id_of(other)] and tokenize(other) == [other]]
    texts = (write_words([*words.tokens[:place], other, *words.tokens[place + 1 :]]) for other in others)
    return [text for text in texts if len(text) <= MAX_LENGTH]
