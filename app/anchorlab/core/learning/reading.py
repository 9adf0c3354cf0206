"""What a fitted model sees in records that it was not fitted to, and so their scores."""

from dataclasses import dataclass, replace

import numpy as np

from anchorlab.core.anchoring import Anchoring
from anchorlab.core.arrays import Bools, Floats, Ints, run_firsts
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.features import feature_scope
from anchorlab.core.learning.hiding import find_hidden, hidden_lengths
from anchorlab.core.learning.mentions import LONGEST_PHRASE, PAD
from anchorlab.core.learning.model import Model, capped
from anchorlab.core.learning.presence import AFFIRMED, find_cells, record_lengths


@dataclass(frozen=True, eq=False)
class Reading:
    """Each term that each row holds, by row and then by term, and what it adds to the logarithm of the odds."""

    model: Model
    rows: Ints
    terms: Ints
    affirmed: Floats
    negated: Floats
    only_negated: Bools

    def score(self, anchoring: Anchoring) -> Floats:
        """[row] the live score, from 0 to 1."""
        sums = np.bincount(self.rows, self.affirmed + self.negated, len(anchoring.anchored)).astype(float)
        return capped(self.model.strength(sums, anchoring.nearness), anchoring.anchored)


def read_index(model: Model, index: Index, definition: Definition) -> Reading:
    if index.form_headings != model.form_headings:
        index = replace(index, form_headings=model.form_headings)
    scope = feature_scope(definition)
    cells, terms, start = find_cells(index, _wording(model, index), model.patterns, scope)
    rows = np.arange(index.size).repeat(start[1:] - start[:-1])
    lengths = record_lengths(index, scope) - hidden_lengths(index, definition, find_hidden(index, definition))
    taken = _strongest_of_each_row(rows, model.word[terms] * (cells >= AFFIRMED))
    return Reading(model, rows, terms, *model.weigh(terms, cells, lengths[rows], taken))


def _wording(model: Model, index: Index) -> Ints:
    """[written] token ids. A term with a word that these records lack is left blank."""
    wording = np.full((model.written, LONGEST_PHRASE), PAD, np.int32)
    present = set(index.stream.vocabulary)
    for term, tokens in enumerate(model.phrases):
        if present.issuperset(tokens):
            wording[term, : len(tokens)] = list(map(index.stream.id_of, tokens))
    return wording


def _strongest_of_each_row(rows: Ints, weights: Floats) -> Bools:
    """The first of equals, and none of no weight."""
    (candidates,) = weights.nonzero()
    ranked = candidates[np.lexsort((-weights[candidates], rows[candidates]))]
    taken = np.zeros(len(rows), bool)
    taken[ranked[run_firsts(rows[ranked])]] = True
    return taken
