"""Make a map: cluster a sample of the patients, and lay it out with t-SNE."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from anchorlab.core.anchors.definition import Scope
from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.errors import UserError
from anchorlab.core.explore.cluster_rule import ClusterRule, learn_rule
from anchorlab.core.explore.clustering import FEWEST_NEIGHBOURS, NO_CLUSTER, consensus_linkage
from anchorlab.core.explore.dendrogram import Tree, grow_tree
from anchorlab.core.explore.embedding import Projection, learn_projection, tf_ipf
from anchorlab.core.explore.map_terms import Basis, learn_terms
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Index, Progress, no_progress

FEWEST_PATIENTS = 20
SAMPLE_SIZE = 3_000  # the consensus matrix is quadratic in it
# With the paper's 20, the notes' largest themes leave no room for a group whose wording varies.
USUAL_COMPONENTS: dict[Basis, int] = {"notes": 30, "codes": 20, "published": 20}
MOST_COMPONENTS = 100
_PERPLEXITY = 30
# On 3,000 X-ray reports this took a quarter of the defaults' time, for a trustworthiness of 0.987 against 0.990.
_QUICK_LAYOUT = {"max_iter": 500, "angle": 0.9}
_SCATTER = 0.06  # of the map's width, if all records were identical
_OTHER_NOTES = "Choose other note types or sections, or a wider time window."
_WORDING = {  # the source, its terms, and what to do if they give no map
    "notes": ("notes", "words", f"A form's fixed text does not count. {_OTHER_NOTES}"),
    "published": ("notes", "words", _OTHER_NOTES),
    "codes": ("records", "codes", "Choose a wider time window, or import more events."),
}


@dataclass(frozen=True)
class MapSettings:
    """What a map compares patients by, in which part of the record, and in how many principal components."""

    scope: Scope = Scope()
    components: int = USUAL_COMPONENTS["notes"]
    basis: Basis = "notes"

    @classmethod
    def chosen(cls, scope: Scope, basis: Basis, components: int | None = None) -> Self:
        """The settings with the usual number of components for this basis, unless another is given."""
        return cls(scope, USUAL_COMPONENTS[basis] if components is None else components, basis)

    def __post_init__(self) -> None:
        if self.basis == "codes" and (self.scope.note_types or self.scope.sections):
            raise UserError("A map of codes reads no notes. Leave out the note types and sections, or map the notes.")
        if not 2 <= self.components <= MOST_COMPONENTS:
            raise UserError(f"The number of principal components must be from 2 to {MOST_COMPONENTS}.")


@dataclass(frozen=True, eq=False)
class MapSample:
    """The patients that were clustered and laid out, beside whom all others are drawn."""

    rows: Ints  # [point]
    leaves: Ints  # [point]
    coordinates: Floats  # [point, component]
    positions: Floats  # [point, 2] on the map


@dataclass(frozen=True, eq=False)
class Mapped:
    """A finished map, with all that is needed to place any patient on it."""

    projection: Projection
    variances: Floats  # [principal component] its share
    tree: Tree
    sample: MapSample
    rule: ClusterRule | None  # None if too few people share any term or leaf


def make_map(
    index: Index, vocabulary: Vocabulary, settings: MapSettings, members: Bools, progress: Progress = no_progress
) -> Mapped:
    """Cluster and lay out a sample of the members. The same records and settings always give the same map."""
    check_size(index, int(members.sum()))
    progress("Reading the records", 0)
    terms = learn_terms(index, vocabulary, settings.basis, settings.scope, members)
    _check_terms(index, settings.basis, len(terms.rows))

    progress("Comparing the records", 0.1)
    learned = learn_projection(terms.counts, terms.names, settings.components, terms.emphasis)
    if learned is None:
        source, noun, remedy = _WORDING[settings.basis]
        raise UserError(
            f"These {source} do not tell the {index.unit}s apart: everyone has the same {noun}, or {noun} that "
            f"hardly recur. {remedy}"
        )
    projection, variances = replace(learned[0], fixed_text=terms.fixed_text), learned[1]
    weights = tf_ipf(terms.counts, projection.columns_in(terms.names), projection.ipf)
    chosen = np.flatnonzero(np.diff(weights.indptr))[:SAMPLE_SIZE]
    _check_terms(index, settings.basis, len(chosen))
    coordinates = projection.coordinates(weights[chosen])

    progress("Finding clusters", 0.15)
    tree, leaves = cluster(coordinates)
    known_leaves = np.full(len(terms.rows), NO_CLUSTER)
    known_leaves[chosen] = leaves
    rule = learn_rule(index, settings.basis, settings.scope, terms, projection, known_leaves)
    progress("Laying out the map", 0.3)
    positions = lay_out(coordinates, quickly=settings.basis != "published")
    return Mapped(projection, variances, tree, MapSample(terms.rows[chosen], leaves, coordinates, positions), rule)


def check_size(index: Index, patients: int) -> None:
    """Refuse a number of patients that is too small to find groups among."""
    if patients < FEWEST_PATIENTS:
        raise UserError(
            f"A map needs at least {FEWEST_PATIENTS} {index.unit}s to find groups among, and here there are only "
            f"{patients}. So few are quicker to read in the workbench."
        )


def cluster(coordinates: Floats) -> tuple[Tree, Ints]:
    """Cluster the points, and give the tree and each point's leaf. Strays join their nearest neighbours."""
    tree, leaves = grow_tree(consensus_linkage(coordinates))
    if (strays := leaves == NO_CLUSTER).any():
        leaves[strays] = leaves[~strays][representatives(coordinates[~strays], leaves[~strays], coordinates[strays])]
    return tree, leaves


def representatives(known: Floats, leaves: Ints, others: Floats) -> Ints:
    """For each other point, the nearest known one in the leaf that most of its neighbours are in. Shape: [other]."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=min(FEWEST_NEIGHBOURS, len(known)), algorithm="brute").fit(known)
    nearest = search.kneighbors(others, return_distance=False)
    votes = (leaves[nearest][:, :, None] == leaves[nearest][:, None, :]).sum(axis=2)
    return np.asarray(nearest[np.arange(len(others)), votes.argmax(axis=1)])


def lay_out(coordinates: Floats, quickly: bool) -> Floats:
    """Give each point a position on the map, by t-SNE. Shape: [point, 2].

    The quick way lays out identical records once, and scatters them there. t-SNE would spread them over half the map.
    """
    from sklearn.manifold import TSNE

    def embedded(points: Floats, **effort: float) -> Floats:
        start = "pca" if points.shape[1] > 1 else "random"
        tsne = TSNE(perplexity=min(_PERPLEXITY, len(points) / 4), init=start, random_state=0, **effort)
        return np.asarray(tsne.fit_transform(points), float)

    distinct, copy_of, copies = np.unique(coordinates.round(5), axis=0, return_inverse=True, return_counts=True)
    if not quickly or len(distinct) < FEWEST_PATIENTS:
        return embedded(coordinates).round(3)
    positions = embedded(distinct, **_QUICK_LAYOUT)
    spread = _SCATTER * np.ptp(positions) * np.sqrt((copies - 1) / len(coordinates))
    return np.asarray(np.random.default_rng(0).normal(positions[copy_of], spread[copy_of, None])).round(3)


def _check_terms(index: Index, basis: Basis, patients: int) -> None:
    if patients < FEWEST_PATIENTS:
        have = f"Only {patients} of the {index.unit}s have" if patients else f"No {index.unit} has"
        source, noun, remedy = _WORDING[basis]
        raise UserError(f"{have} {noun} to compare in these {source}, and a map needs {FEWEST_PATIENTS}. {remedy}")
