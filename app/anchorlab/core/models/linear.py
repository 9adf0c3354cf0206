"""The model that every method fits, and the one way in which it scores records. It holds nothing about any patient."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from anchorlab.core.anchors.anchoring import Anchoring
from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.features.anchor_censoring import find_hidden, hidden_lengths
from anchorlab.core.features.matrix import feature_scope
from anchorlab.core.features.ngrams import LONGEST_PHRASE, PAD
from anchorlab.core.features.presence import AFFIRMED, NEGATED, find_cells, record_lengths
from anchorlab.core.features.searched_terms import search_cells
from anchorlab.core.features.structured import structured_pattern
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Code, Range
from anchorlab.core.models.anchor_trust import AnchorReading, AnchorTrust, read_anchors
from anchorlab.core.text.tokenizer import with_token_spaces

SUREST = 0.99  # only an anchor gives a 1
_DOUBTED = 0.6  # the share of the way to being selected that a doubted mention of an anchor goes
_SHORTEST = 5  # added to every length


@dataclass(frozen=True, eq=False)
class Model:
    """A patient's log-odds are the intercept, plus the record view, plus their strongest term in the word view.

    With `trust` they are the odds of being a case. Without it they are those of having an anchor, and the score is
    that chance over `c`, as in the papers.
    """

    names: list[str]  # [term] as an anchor: text terms, then codes and attributes, then searched terms
    n_text_terms: int
    record: Floats  # [term] weight in the record view
    negated: Floats  # [term] that of its negated mentions
    word: Floats  # [term] weight in the word view
    form_headings: list[str]  # of the cohort, since a single record cannot tell them
    plain: bool  # as published: any mention counts, and the length of a record does not
    intercept: float
    c: float = 1.0  # the mean prediction for anchored patients whom the fit did not see
    likely: float = 0.9  # the score from which an unanchored patient is selected by default
    n_searched: int = 0
    trust: AnchorTrust | None = None

    def weights(self) -> list[tuple[str, str, float]]:
        """The view, name and weight of each term, strongest first within a view."""
        views = {"word": self.word, "record": self.record, "record, negated": self.negated}
        return [
            (view, self.names[term], float(weights[term]))
            for view, weights in views.items()
            for term in np.argsort(-weights, kind="stable")
            if weights[term]
        ]

    @property
    def first_searched(self) -> int:
        """The position of the first term that is found by a search."""
        return len(self.names) - self.n_searched

    @cached_property
    def phrases(self) -> list[list[str]]:
        """The tokens of each text term."""
        return [with_token_spaces(name).split(" ") for name in self.names[: self.n_text_terms]]

    @cached_property
    def patterns(self) -> list[Code | Range]:
        """The codes and attributes."""
        return [structured_pattern(name) for name in self.names[self.n_text_terms : self.first_searched]]


@dataclass(frozen=True, eq=False)
class Contributions:
    """What each term that a row holds adds to its log-odds. Shapes: [held term], unless they say otherwise."""

    model: Model
    rows: Ints
    terms: Ints
    affirmed: Floats
    negated: Floats
    only_negated: Bools
    taken: Ints  # [row] its strongest term in the word view, or -1
    anchors: AnchorReading | None  # for a model with `trust`

    def strength(self, anchoring: Anchoring, near_misses: bool = True) -> Floats:
        """What orders the rows: the score before it is capped, and before an anchor makes it 1. Shape: [row]."""
        model, trust = self.model, self.model.trust
        sums = np.bincount(self.rows, self.affirmed + self.negated, len(self.taken)).astype(float)
        nearness = np.where(self.doubted(anchoring) >= 0, np.maximum(anchoring.nearness, _DOUBTED), anchoring.nearness)
        if not near_misses:
            nearness = np.zeros(len(sums))
        if trust is None:  # a near miss, which the model cannot see, gains the share of its threshold that it met
            return np.asarray(expit(model.intercept + sums) / model.c + nearness)
        assert self.anchors is not None
        anchored = trust.intercept + trust.evidence * sums + self.anchors.clues @ trust.clues
        chance = SUREST * expit(np.where(anchoring.anchored, anchored, model.intercept + sums))
        # A near miss is not enough for the user, so it moves a patient only towards being selected.
        return np.asarray(chance + (SUREST - chance) * model.likely * nearness)

    def doubted(self, anchoring: Anchoring) -> Ints:
        """The anchor that each unanchored row mentions with doubt, which counts as a near miss; or -1. Shape: [row]."""
        if self.anchors is None:
            return np.full(len(self.taken), -1)
        return np.where(anchoring.anchored | anchoring.vetoed, -1, self.anchors.doubted)

    def score(self, anchoring: Anchoring) -> Floats:
        """The live score, from 0 to 1. Shape: [row]."""
        return capped(self.strength(anchoring), anchoring.anchored)


def capped(strength: Floats, anchored: Bools) -> Floats:
    """The score that is shown: 1 for the anchored, and never more."""
    return np.where(anchored, 1, np.minimum(strength, 1))


def length_scale(lengths: Floats) -> Floats:
    """What the record view's weights are multiplied by, so that a long record does not win by its length."""
    return np.asarray((lengths + _SHORTEST) ** -0.5)


def strongest(rows: Ints, terms: Ints, weights: Floats, size: int) -> Ints:
    """Each row's term of the greatest weight above zero, the first of equals; -1 if it has none. Shape: [row]."""
    order = np.append(np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)], -1)
    rank = np.full(len(weights), len(order) - 1, np.int32)
    rank[order[:-1]] = np.arange(len(order) - 1)
    best = np.full(size, len(order) - 1, np.int32)
    np.minimum.at(best, rows, rank[terms])
    return order[best]


def weigh(model: Model, cells: sp.coo_array, lengths: Floats, anchors: AnchorReading | None = None) -> Contributions:
    """Apply a model to the presence matrix of its terms. Shape of `cells`: [row, term].

    As published, a term that is only negated counts as if affirmed.
    """
    rows, terms = cells.row, cells.col
    is_affirmed, is_negated = cells.data >= AFFIRMED, cells.data & NEGATED > 0
    in_word_view = np.flatnonzero(is_affirmed & (model.word > 0)[terms])
    taken = strongest(rows[in_word_view], terms[in_word_view], model.word, len(lengths))
    scale = 1 if model.plain else length_scale(lengths)[rows]
    affirmed = np.where(model.plain | is_affirmed, model.record[terms] * scale, 0)
    is_taken = in_word_view[taken[rows[in_word_view]] == terms[in_word_view]]
    affirmed[is_taken] += model.word[terms[is_taken]]
    negated = np.where(is_negated, model.negated[terms] * scale, 0)
    return Contributions(model, rows, terms, affirmed, negated, is_negated & ~is_affirmed, taken, anchors)


def read_index(model: Model, index: Index, definition: Definition) -> Contributions:
    """Apply a model to records that it was not fitted to."""
    if index.form_headings != model.form_headings:
        index = replace(index, form_headings=model.form_headings)
    scope = feature_scope(definition)
    values, terms, start = find_cells(index, _ngrams(model, index), model.patterns, scope)
    rows = np.arange(index.size).repeat(np.diff(start))
    if model.n_searched:
        searched = search_cells(index, definition, model.names[model.first_searched :]).tocoo()
        values, rows = np.append(values, searched.data), np.append(rows, searched.row)
        terms = np.append(terms, searched.col + model.first_searched)
    lengths = record_lengths(index, scope) - hidden_lengths(index, definition, find_hidden(index, definition))
    cells = sp.coo_array((values, (rows, terms)), shape=(index.size, len(model.names)))
    return weigh(model, cells, lengths, read_anchors(model.trust, index, definition, lengths))


def _ngrams(model: Model, index: Index) -> Ints:
    """The token ids of the text terms. A term with a word that these records lack is left blank."""
    ngrams = np.full((model.n_text_terms, LONGEST_PHRASE), PAD, np.int32)
    present = set(index.stream.vocabulary)
    for term, tokens in enumerate(model.phrases):
        if present.issuperset(tokens):
            ngrams[term, : len(tokens)] = list(map(index.stream.id_of, tokens))
    return ngrams
