"""The patient-by-term matrix for one scope."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.errors import UserError
from anchorlab.core.features.cells import marked_per_column, transposed, with_terms
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.features.presence import (
    AFFIRMED,
    NEGATED,
    FeatureScope,
    find_presence,
    people_holding,
    record_lengths,
)
from anchorlab.core.features.structured import band_names, codes_named, structured_pattern
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Code, Range, parse

__all__ = ["FeatureScope", "Features", "build_features", "feature_scope", "features_of", "term_name"]


@dataclass(frozen=True, eq=False)
class Features:
    """The terms are the lexicon's, followed by the bands between the user's own cut points.

    A term that is in too few patients within the scope, or a band that those replace, has an empty column.
    """

    by_row: sp.csr_array  # [row, term] cells, as `presence` describes them
    by_term: sp.csc_array  # the same
    affirmed: Ints  # [term] rows in which it counts
    negated: Ints  # [term] rows in which it is negated
    lengths: Floats  # [row] words, events and attribute values
    bands: list[str]
    codes: sp.csr_array  # [term after the written ones, code] the codes that it covers


def feature_scope(definition: Definition) -> FeatureScope:
    """The parts of a definition that decide the feature matrix."""
    time_zeros = tuple(sorted(definition.time_zeros)) if definition.learn_from.as_of else ()
    return FeatureScope(definition.period, definition.window, definition.learn_from, time_zeros)


def term_name(vocabulary: Vocabulary, features: Features, term: int) -> str:
    """The name of a column: a term of the vocabulary, or one of the user's bands of values."""
    return vocabulary.names[term] if term < len(vocabulary.names) else features.bands[term - len(vocabulary.names)]


def build_features(index: Index, vocabulary: Vocabulary, scope: FeatureScope) -> Features:
    """Find which rows hold which terms, within the scope."""
    bands = [band for measure, cuts in scope.learn_from.cut_points for band in _bands(measure, cuts)]
    own = [structured_pattern(band) for band in bands]
    usual = [structured_pattern(name) for name in vocabulary.names[vocabulary.n_text_terms :]]
    cells = find_presence(index, vocabulary.ngrams, usual + own, scope)

    kept = people_holding(index, cells) >= MIN_PATIENTS
    recut = {(band.source, band.code) for band in own}
    kept[vocabulary.n_text_terms : len(vocabulary.names)] &= np.array(
        [(term.source, term.code if isinstance(term, Range) else None) not in recut for term in usual], bool
    )
    cells = with_terms(cells, np.where(kept, np.arange(len(kept), dtype=np.int32), -1), len(kept))
    return features_of(index, cells, usual + own, record_lengths(index, scope), bands)


def features_of(
    index: Index, cells: sp.csr_array, patterns: Sequence[Code | Range], lengths: Floats, bands: list[str]
) -> Features:
    """The matrices that hold these cells. `patterns` are those of the terms after the words and phrases."""
    by_term = transposed(cells)
    return Features(
        by_row=cells,
        by_term=by_term,
        affirmed=marked_per_column(by_term, AFFIRMED),
        negated=marked_per_column(by_term, NEGATED),
        lengths=lengths,
        bands=bands,
        codes=codes_named(index.events, patterns),
    )


def _bands(measure: str, cuts: tuple[float, ...]) -> list[str]:
    """`measure` is anchor text, unless a definition file was written by hand."""
    with suppress(UserError):
        match parse(f"{measure}<0"):
            case [Range(low=low)] if low == -math.inf and all(map(math.isfinite, cuts)):
                bands = band_names(measure, cuts)
                if all(isinstance(pattern, Range) for band in bands for pattern in parse(band)):
                    return bands
    raise UserError(
        f"The limits for “{measure}” cannot be read. Give an attribute or a code, such as age or lab:lactate, "
        "and ordinary numbers."
    )
