"""Cut a map into clusters, and list and name them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Ints
from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.explore.cluster_rule import ClusterRule
from anchorlab.core.explore.cluster_words import CloudTerm, Weighing, top_terms
from anchorlab.core.explore.clustering import NO_CLUSTER
from anchorlab.core.explore.dendrogram import Tree
from anchorlab.core.explore.naming import cluster_names
from anchorlab.core.explore.placement import Placement
from anchorlab.core.index.index import Index
from anchorlab.services.base.names import checked_name
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.knowledge.location import open_knowledge
from anchorlab.services.maps.maps import list_maps, placement_of
from anchorlab.store import maps as store
from anchorlab.store.cohorts import Cohort
from anchorlab.store.maps import Map


@dataclass(frozen=True, eq=False)
class Clustering:
    """A map at one cut."""

    map: Map
    tree: Tree
    placement: Placement
    count: int

    @property
    def key(self) -> str:
        """The name by which a definition refers to this clustering. It never changes its meaning."""
        return _key(self.map, self.count)

    @cached_property
    def clusters(self) -> Ints:
        """The cluster of every patient, also of those who are not among the map's members. Shape: [row]."""
        return self.tree.cut(self.count)[self.placement.leaves]

    def cloud(self, cluster: int, weighing: Weighing = "distinctive") -> list[CloudTerm]:
        """The words, phrases or codes of a cluster's cloud, the heaviest first."""
        return top_terms(self.placement, np.flatnonzero(self.tree.cut(self.count) == cluster), weighing)


@dataclass(frozen=True)
class Cluster:
    """A cluster as it is listed."""

    number: int
    name: str
    patients: int  # among the map's members


def open_clustering(workspace: Workspace, cohort: Cohort, map: Map, count: int | None = None) -> Clustering:
    """Cut a map into this many clusters or, by default, at its longest-lived cut."""
    placement = placement_of(workspace, cohort, map)
    if map.tree is None or placement is None:
        raise NotFoundError(f"This map is not ready, or its {cohort.unit}s have been erased. Make a new one.")
    if count is not None and not 1 <= count <= map.tree.leaf_count:
        raise UserError(f"This map can be cut into at most {map.tree.leaf_count} clusters. Choose from 1 to that.")
    return Clustering(map, map.tree, placement, count or map.tree.longest_lived)


def clustering_of(workspace: Workspace, cohort: Cohort, definition: Definition) -> Clustering | None:
    """The clustering that a definition's thresholds refer to. None if it has none, or if this cohort lacks it."""
    if not has_cluster_thresholds(definition):
        return None
    for map in list_maps(workspace, cohort):
        for count in range(1, map.tree.leaf_count + 1) if map.tree else ():
            if _key(map, count) == definition.clustering and placement_of(workspace, cohort, map):
                return open_clustering(workspace, cohort, map, count)
    return None


def clusters_of(workspace: Workspace, cohort: Cohort, definition: Definition) -> Ints | None:
    """Each patient's cluster in a definition's clustering, if it has one that is here. Shape: [row]."""
    clustering = clustering_of(workspace, cohort, definition)
    return clustering.clusters if clustering else None


def cluster_rule_of(workspace: Workspace, cohort: Cohort, definition: Definition) -> ClusterRule | None:
    """The rule that gives any record its cluster in a definition's clustering, if it has one and the map has a rule."""
    if (clustering := clustering_of(workspace, cohort, definition)) is None:
        return None
    rule = clustering.placement.rule
    return rule.cut(clustering.tree.cut(clustering.count)) if rule else None


def has_cluster_thresholds(definition: Definition) -> bool:
    """Whether any anchor has a threshold of its own for some cluster."""
    return any(anchor.certainty.by_cluster for anchor in definition.anchors)


def list_clusters(workspace: Workspace, clustering: Clustering) -> list[Cluster]:
    """List the clusters. Each is named by its most distinctive words, unless it has been renamed."""
    with workspace.read() as db:
        names = store.read_names(db, clustering.map.id)
    sizes = np.bincount(clustering.clusters[clustering.placement.members], minlength=clustering.count + 1).tolist()
    clusters, knowledge = [], open_knowledge()
    clouds = [clustering.cloud(number) for number in range(1, clustering.count + 1)]
    for number, by_words in enumerate(cluster_names(clouds, knowledge.ontology if knowledge else None), start=1):
        given = names.get((number, clustering.tree.splits_of(number, clustering.count)))
        name = given or by_words or f"Cluster {number}"
        clusters.append(Cluster(number, name, sizes[number]))
    return clusters


def rename_cluster(workspace: Workspace, clustering: Clustering, number: int, name: str) -> None:
    """Name a cluster, at every cut at which it has the same patients. An empty name brings back its words."""
    if not NO_CLUSTER < number <= clustering.count:
        raise NotFoundError("There is no such cluster at this cut. Reload the page.")
    name = checked_name(name, "cluster") if name.strip() else ""
    with workspace.write() as db:
        store.set_name(db, clustering.map.id, number, clustering.tree.splits_of(number, clustering.count), name)


def clusters_table(index: Index, clustering: Clustering) -> pd.DataFrame:
    """A table of every patient's cluster. Only those of the sample were drawn by t-SNE, and have x and y."""
    placement = clustering.placement
    x, y = np.where(placement.sampled, placement.positions.T.astype(float).round(3), np.nan)
    table = pd.DataFrame({"patient_id": index.patient_ids, "cluster": clustering.clusters, "x": x, "y": y})
    return table.assign(visit_id=index.visit_ids) if index.unit == "stay" else table


def _key(map: Map, count: int) -> str:
    return f"{map.key}-{count}"
