"""The evidence behind the scores of new records."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from anchorlab.core.definition import Definition
from anchorlab.core.learning.features import feature_scope
from anchorlab.core.learning.hiding import find_hidden, hidden_lengths
from anchorlab.core.learning.mentions import LONGEST_PHRASE, PAD
from anchorlab.core.learning.model import Model, length_scale, strongest
from anchorlab.core.learning.presence import AFFIRMED, NEGATED, find_presence, held, record_lengths
from anchorlab.core.scoring.scorer import Scorer, Scores

MOST_TERMS = 12  # for one patient, as in the workbench


@dataclass(frozen=True)
class Reason:
    """One piece of evidence. Only a term has a weight: what it adds to the logarithm of the odds."""

    kind: Literal["anchor", "veto", "near miss", "term", "negated term"]
    text: str
    weight: float | None = None

    def __str__(self) -> str:
        if self.weight is None:
            return f"{self.text} ({self.kind})"
        return f"{'no ' * (self.kind == 'negated term')}{self.text} ({self.weight:+.2f})"


def reasons_for(scorer: Scorer, scores: Scores) -> list[list[Reason]]:
    """[row] its anchors, vetoes and near misses, and then its strongest terms."""
    found: list[list[Reason]] = [[] for _ in range(scores.index.size)]
    anchoring = scores.anchoring
    for place, anchor in enumerate(scorer.definition.anchors):
        hits = slice(*anchoring.start[place : place + 2])
        for row, met in zip(anchoring.rows[hits].tolist(), anchoring.met[hits].tolist(), strict=True):
            if met and not anchor.evaluate_only:
                found[row].append(Reason("veto" if anchor.veto else "anchor", anchor.text))
            elif anchor.teaches and anchoring.nearness[row]:
                found[row].append(Reason("near miss", anchor.text))
    if scorer.model:
        for row, reason in _terms(scorer.model, scorer.definition, scores):
            found[row].append(reason)
    return found


def _terms(model: Model, definition: Definition, scores: Scores) -> list[tuple[int, Reason]]:
    index, scope = scores.index, feature_scope(definition)
    wording = np.full((model.written, LONGEST_PHRASE), PAD, np.int32)
    present = set(index.stream.vocabulary)
    for term, tokens in enumerate(name.split(" ") for name in model.names[: model.written]):
        if present.issuperset(tokens):
            wording[term, : len(tokens)] = list(map(index.stream.id_of, tokens))
    cells = find_presence(index, wording, model.patterns, scope)
    taken = strongest(held(cells.tocsc()), model.word)
    lengths = record_lengths(index, scope) - hidden_lengths(index, definition, find_hidden(index, definition))

    rows, terms = np.repeat(np.arange(index.size), np.diff(cells.indptr)), cells.indices
    scale = 1 if model.plain else length_scale(lengths)[rows]
    affirmed = model.record[terms] * (model.plain | (cells.data >= AFFIRMED)) * scale
    affirmed += model.word[terms] * (terms == taken[rows])
    weights = np.concatenate([affirmed, model.negated[terms] * (cells.data & NEGATED > 0) * scale])
    negated = np.concatenate([cells.data & (NEGATED | AFFIRMED) == NEGATED, np.ones(len(terms), bool)])
    rows, terms = np.tile(rows, 2), np.tile(terms, 2)
    order = np.lexsort((-np.abs(weights), rows))
    place = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    best = order[(place < MOST_TERMS) & (weights[order] != 0)]
    columns = (column[best].tolist() for column in (rows, terms, weights, negated))
    return [
        (row, Reason("negated term" if is_negated else "term", model.names[term], weight))
        for row, term, weight, is_negated in zip(*columns, strict=True)
    ]
