"""Give every patient a cluster and a position on a map."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.explore.cloud_terms import (
    TermSums,
    codes_and_results,
    own_codes,
    own_words,
    summed,
    words_and_phrases,
)
from anchorlab.core.explore.cluster_rule import ClusterRule
from anchorlab.core.explore.clustering import MOST_CLUSTERS, NO_CLUSTER
from anchorlab.core.explore.cohort_map import MapSample, MapSettings, representatives
from anchorlab.core.explore.embedding import Projection, tf_ipf
from anchorlab.core.explore.map_terms import count_terms, term_names
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Index

_SCATTER = 0.004  # of the map's width: a placed patient stands beside a sampled one, not on top


@dataclass(frozen=True, eq=False)
class Placement:
    """A map, applied to one version of a cohort. Its *members* are the patients that it was asked to show."""

    leaves: Ints  # [row] NO_CLUSTER for one who has none of the map's words or codes
    positions: Floats  # [row, 2] NaN likewise
    sampled: Bools  # [row]
    members: Bools  # [row]
    typical: TermSums  # the map's own words or codes, by tf-ipf
    distinctive: TermSums  # also phrases and results, by how often they are written
    rule: ClusterRule | None  # the map's, less what is rare in this version

    def mapped_in(self, leaves: Ints) -> int:
        """How many members these leaves hold."""
        return int(np.isin(self.leaves[self.members], leaves).sum())


def place(
    index: Index,
    vocabulary: Vocabulary,
    settings: MapSettings,
    projection: Projection,
    sample: MapSample,
    rule: ClusterRule | None,
    members: Bools,
) -> Placement:
    """Place every patient on a map. Where they go depends on their own record, and not on who else is placed.

    The rule gives the leaf. It goes into model files, so it first loses what has become rare since the map was made.
    On a map that has none, the sample keeps its leaves, and others go by their neighbours.
    """
    names = term_names(index, settings.basis)
    rule = rule.without_rare_passages(index) if rule else None
    fixed_text = rule.fixed_text if rule else projection.fixed_text
    counts = count_terms(index, settings.basis, settings.scope, fixed_text)
    rule = rule.without_rare_terms(counts, names, index.person) if rule else None
    columns = projection.columns_in(names)
    weights = tf_ipf(counts, columns, projection.ipf)
    leaves, positions = np.full(index.size, NO_CLUSTER, np.int8), np.full((index.size, 2), np.nan, np.float32)
    sampled = np.zeros(index.size, bool)
    leaves[sample.rows], positions[sample.rows], sampled[sample.rows] = sample.leaves, sample.positions, True
    has_terms = np.diff(weights.indptr) > 0
    if rule:
        leaves[:] = rule.clusters_from(counts, names)
        has_terms = leaves != NO_CLUSTER
        sampled &= has_terms
        positions[~sampled] = np.nan
    del counts

    others = np.flatnonzero(~sampled & has_terms)
    if len(others) and sampled.any():
        coordinates = projection.coordinates(weights[others])
        if rule:
            beside = _nearest_in_leaf(sample, coordinates, leaves[others])
        else:
            beside = representatives(sample.coordinates, sample.leaves, coordinates)
            leaves[others] = sample.leaves[beside]
        scatter = np.random.default_rng(0).normal(0, _SCATTER * np.ptp(sample.positions), (len(others), 2))
        positions[others] = sample.positions[beside] + scatter

    cells = (leaves[members], np.flatnonzero(members))
    summing = sp.csr_array((np.ones(len(cells[0])), cells), shape=(MOST_CLUSTERS + 1, index.size))
    if settings.basis == "codes":
        typical = own_codes(index, columns), weights
        distinctive = codes_and_results(index, vocabulary, settings.scope.window)
    else:
        typical = own_words(index, columns), weights
        distinctive = words_and_phrases(index, vocabulary, settings.scope, fixed_text, columns)
    return Placement(
        leaves, positions, sampled, members, summed(summing, *typical), summed(summing, *distinctive), rule
    )


def _nearest_in_leaf(sample: MapSample, coordinates: Floats, leaves: Ints) -> Ints:
    """For each patient, the nearest point of the sample in their leaf, or of any if those have all been erased."""
    from sklearn.metrics import pairwise_distances_argmin

    nearest = np.zeros(len(leaves), int)
    for leaf in np.unique(leaves):
        points = np.flatnonzero(sample.leaves == leaf) if leaf in sample.leaves else np.arange(len(sample.leaves))
        patients = leaves == leaf
        nearest[patients] = points[pairwise_distances_argmin(coordinates[patients], sample.coordinates[points])]
    return nearest


def inside_outline(positions: Floats, outline: Floats) -> Bools:
    """Whether each position lies inside a polygon, which is so if a ray from it crosses an odd number of edges."""
    x, y = positions.T
    inside = np.zeros(len(positions), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) / (y1 - y0) * (x1 - x0))
    return inside
