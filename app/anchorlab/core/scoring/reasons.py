"""The evidence behind the scores of new records."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from anchorlab.core.learning.reading import Reading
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
    if scores.reading:
        for row, reason in _terms(scores.reading):
            found[row].append(reason)
    return found


def _terms(reading: Reading) -> list[tuple[int, Reason]]:
    rows, terms = np.concatenate([reading.rows] * 2), np.concatenate([reading.terms] * 2)
    weights = np.concatenate([reading.affirmed, reading.negated])
    negated = np.concatenate([reading.only_negated, np.ones_like(reading.only_negated)])
    order = np.lexsort((-np.abs(weights), rows))
    place = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    best = order[(place < MOST_TERMS) & (weights[order] != 0)]
    columns = (column[best].tolist() for column in (rows, terms, weights, negated))
    return [
        (row, Reason("negated term" if is_negated else "term", reading.model.names[term], weight))
        for row, term, weight, is_negated in zip(*columns, strict=True)
    ]
