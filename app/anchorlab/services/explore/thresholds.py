"""See how often a candidate anchor is observed in each cluster, try thresholds for it, and add it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from anchorlab.core.anchors.anchoring import count_observations
from anchorlab.core.anchors.cluster_thresholds import displaced, present_form, untied, with_candidate
from anchorlab.core.anchors.definition import Anchor, Definition, Scope
from anchorlab.core.anchors.diff import clash
from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.errors import UserError
from anchorlab.core.explore.clustering import NO_CLUSTER
from anchorlab.core.explore.dendrogram import Tree
from anchorlab.services.maps.clusters import Cluster, Clustering, list_clusters
from anchorlab.services.phenotypes.anchors import Trial, anchoring_of, try_anchor
from anchorlab.services.phenotypes.phenotypes import definition_seen, edit_definition
from anchorlab.services.workbench.state import WorkbenchState
from anchorlab.store.phenotypes import Phenotype

FREQUENCIES = (1, 2, 3, 4)


@dataclass(frozen=True)
class ClusterLine:
    """How often a candidate is observed among one cluster's members, whether they are drawn or not."""

    cluster: Cluster
    at_least: list[int]  # [frequency] how many have the candidate so often
    met: int  # how many reach their threshold


@dataclass(frozen=True, eq=False)
class Assessment:
    """What a candidate anchor would do, cluster by cluster."""

    anchor: Anchor
    present: Anchor | None  # as the definition has it now
    counts: Ints  # [row]
    lines: list[ClusterLine]
    overall: ClusterLine
    trial: Trial | None
    problem: str  # why there is no trial, and it cannot be added
    gained: int  # anchored patients, in the whole cohort
    lost: int
    displaced: list[Anchor]


def candidate(definition: Definition, clustering: Clustering, text: str, like: str = "") -> Anchor:
    """The anchor to start from: with its own settings if it is an anchor already, or with those of anchor `like`."""
    anchor = Anchor.typed(text)
    anchor = present_form(definition, anchor) or anchor
    if anchor.scope == Scope():
        anchor = replace(anchor, scope=clustering.map.settings.scope)
    if like:
        anchor = replace(anchor, certainty=definition.anchors[definition.position_of(like)].certainty)
    return anchor if definition.clustering == clustering.key else untied(anchor)


def carried_thresholds(tree: Tree, typed: Mapping[int, int], typed_at: int, count: int, usual: int) -> dict[int, int]:
    """Carry thresholds that were typed for the clusters of one cut to those of another.

    The parts of a divided cluster take its threshold, and so anchor the same patients. Clusters that join take the
    strictest of theirs, and so anchor nobody new.
    """
    carried: dict[int, int] = {}
    for before, after in zip(tree.cut(typed_at)[1:].tolist(), tree.cut(count)[1:].tolist(), strict=True):
        carried[after] = max(carried.get(after, 0), typed.get(before, usual))
    return carried


def assess(state: WorkbenchState, clustering: Clustering, anchor: Anchor) -> Assessment:
    """Count a candidate's observations in each cluster, and whom adding it would gain and lose."""
    workspace, cohort, definition = state.workspace, state.cohort, state.phenotype.definition
    changed = with_candidate(definition, anchor, clustering.key)
    before, after = (anchoring_of(workspace, cohort, version) for version in (definition, changed))
    counts, met = count_observations(state.index, definition, anchor), np.zeros(state.index.size, bool)
    met[after.rows_of(changed.position_of(anchor.text))] = True
    members = clustering.placement.members

    def line(cluster: Cluster, rows: Bools) -> ClusterLine:
        observed = counts[rows & members]
        return ClusterLine(
            cluster, [int((observed >= least).sum()) for least in FREQUENCIES], int((met & rows & members).sum())
        )

    clusters = list_clusters(workspace, clustering)
    if unmapped := int(members.sum()) - sum(cluster.patients for cluster in clusters):
        clusters.append(Cluster(NO_CLUSTER, "Not on the map", unmapped))
    try:
        trial, problem = try_anchor(workspace, cohort, changed, anchor.text, anchor), ""
    except UserError as error:
        trial, problem = None, str(error)
    return Assessment(
        anchor=anchor,
        present=present_form(definition, anchor),
        counts=counts,
        lines=[line(cluster, clustering.clusters == cluster.number) for cluster in clusters],
        overall=line(Cluster(NO_CLUSTER, "Overall", int(members.sum())), members),
        trial=trial,
        problem=problem,
        gained=int((after.anchored & ~before.anchored).sum()),
        lost=int((before.anchored & ~after.anchored).sum()),
        displaced=displaced(definition, anchor, clustering.key),
    )


def adopt(
    state: WorkbenchState,
    clustering: Clustering,
    anchor: Anchor,
    author: str,
    switch: bool = False,
    seen: int | None = None,
) -> Phenotype:
    """Add a candidate to the phenotype, or save its new thresholds.

    Thresholds that refer to another clustering are given up only with `switch`. `seen` is the form's revision.
    """
    shown = definition_seen(state.workspace, state.phenotype, seen) if seen else state.phenotype.definition

    def change(definition: Definition) -> Definition:
        if present_form(definition, anchor) not in (present_form(shown, anchor), anchor):
            raise clash(f"“{anchor}”")
        if not switch and (losing := displaced(definition, anchor, clustering.key)):
            names = ", ".join(f"“{loser}”" for loser in losing)
            raise UserError(
                f"The thresholds of {names} refer to another map or cut, and a phenotype can use only one. "
                "Go back to those clusters, or tick the box to give those thresholds up."
            )
        return with_candidate(definition, anchor, clustering.key)

    definition = state.phenotype.definition
    try_anchor(state.workspace, state.cohort, change(definition), anchor.text, anchor)
    summary = f"Changed the certainty of “{anchor}”" if present_form(definition, anchor) else f"Added “{anchor}”"
    if displaced(definition, anchor, clustering.key):
        summary += " and gave up the earlier clusters"
    return edit_definition(state.workspace, state.phenotype.id, change, summary, author)
