"""A fitted model: all that is needed to score a record, and nothing about any patient."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchoring import Anchoring
from anchorlab.core.arrays import Floats
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.features import feature_scope
from anchorlab.core.learning.mentions import LONGEST_PHRASE, PAD
from anchorlab.core.learning.presence import AFFIRMED, find_presence, record_lengths
from anchorlab.core.learning.structured import structured_pattern


@dataclass(frozen=True, eq=False)
class Model:
    names: list[str]  # [term] words and phrases first
    written: int  # how many are words and phrases
    record: Floats  # [term] weight in the record view
    intercept: float
    c: float

    def weights(self) -> list[tuple[str, str, float]]:
        """The view, name and weight of each term, strongest first within a view."""
        return [("record", self.names[term], float(self.record[term])) for term in np.argsort(-self.record)]

    def strength(self, cells: sp.csr_array | sp.csc_array, lengths: Floats) -> Floats:
        """[row] the uncapped P/C."""
        logit = (cells >= AFFIRMED) @ self.record / np.sqrt(lengths + 1) + self.intercept
        return np.asarray(1 / (1 + np.exp(-logit)) / self.c)


def score_index(model: Model, index: Index, definition: Definition, anchoring: Anchoring) -> Floats:
    """[row] the live score of any records, from 0 to 1."""
    wording = np.full((model.written, LONGEST_PHRASE), PAD, np.int32)
    for term, name in enumerate(model.names[: model.written]):
        if min(ids := [index.stream.id_of(token) for token in name.split(" ")]) >= 0:
            wording[term, : len(ids)] = ids
    scope = feature_scope(definition)
    cells = find_presence(index, wording, list(map(structured_pattern, model.names[model.written :])), scope)
    return np.where(anchoring.anchored, 1, np.minimum(model.strength(cells, record_lengths(index, scope)), 1))
