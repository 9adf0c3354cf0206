"""The patient-by-term matrix for one scope."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.presence import AFFIRMED, FeatureScope, find_presence, record_lengths
from anchorlab.core.learning.structured import structured_pattern

__all__ = ["FeatureScope", "Features", "build_features", "feature_scope"]


@dataclass(frozen=True, eq=False)
class Features:
    by_row: sp.csr_array  # [row, term] cells, as `presence` describes them
    by_term: sp.csc_array  # the same
    patients: Ints  # [term] rows in which it counts
    lengths: Floats  # [row]


def feature_scope(definition: Definition) -> FeatureScope:
    return FeatureScope(definition.period, definition.window, definition.learn_from)


def build_features(index: Index, lexicon: Lexicon, scope: FeatureScope) -> Features:
    patterns = [structured_pattern(name) for name in lexicon.names[len(lexicon.wording) :]]
    by_row = find_presence(index, lexicon.wording, patterns, scope)
    patients = np.bincount(by_row.indices[by_row.data >= AFFIRMED], minlength=by_row.shape[1])
    return Features(by_row, by_row.tocsc(), patients, record_lengths(index, scope))
