"""Why a patient has their score."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.index import Index
from anchorlab.core.learning.features import Features
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.presence import AFFIRMED
from anchorlab.core.learning.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Evidence:
    text: str  # as an anchor
    contribution: float  # to the log-odds; below zero if it speaks against the phenotype
    negated: bool  # it is the term's negated mentions that count


def explain(index: Index, lexicon: Lexicon, features: Features, ranking: Ranking, row: int) -> list[Evidence]:
    """The terms behind one row's score, strongest first."""
    if (model := ranking.model) is None:
        return []
    cells = slice(*features.by_row.indptr[row : row + 2])
    held = np.flatnonzero(
        np.isin(ranking.terms, features.by_row.indices[cells][features.by_row.data[cells] >= AFFIRMED])
    )
    scale = (features.lengths[row] + 1) ** -0.5
    found = [Evidence(model.names[term], float(model.record[term] * scale), False) for term in held]
    return sorted(found, key=lambda evidence: -evidence.contribution)
