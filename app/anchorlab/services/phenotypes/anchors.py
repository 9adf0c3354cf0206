"""Add, change and remove a phenotype's anchors, and show what a change would do before it is saved."""

from dataclasses import dataclass, replace

import numpy as np

from anchorlab.core.anchors.anchoring import Anchoring, anchor_patients
from anchorlab.core.anchors.cluster_thresholds import threshold_range
from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.errors import UserError
from anchorlab.core.index.query import Words
from anchorlab.core.ranking.anchor_advice import Advice, advise
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.scopes import WindowEffect, window_effect
from anchorlab.services.imports.saved_mappings import left_out_notice
from anchorlab.services.maps.clusters import clustering_of, clusters_of, has_cluster_thresholds, list_clusters
from anchorlab.services.phenotypes.other_names import with_other_names
from anchorlab.services.phenotypes.phenotypes import edit_definition
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype


class UselessAnchorError(UserError):
    """The anchor matches nobody or everybody, or can be meant in two ways."""

    def __init__(self, advice: Advice) -> None:
        super().__init__(str(advice))
        self.advice = advice


def anchoring_of(workspace: Workspace, cohort: Cohort, definition: Definition) -> Anchoring:
    """Whom a definition anchors in a cohort."""
    return anchor_patients(open_index(workspace, cohort).index, definition, clusters_of(workspace, cohort, definition))


def anchor_advice(workspace: Workspace, cohort: Cohort, definition: Definition, anchor: Anchor) -> Advice | None:
    """Why an anchor is of no use, or what is unclear about it. It may name a column that an import left out."""
    index = open_index(workspace, cohort).index
    for source in (pattern.source for pattern in anchor.patterns if not isinstance(pattern, Words)):
        if not index.events.codes_of(source) and (notice := left_out_notice(workspace, cohort.id, source)):
            return Advice(f"“{anchor.text}” matches no {index.unit}. {notice}")
    return advise(index, definition, anchor)


def check_anchor(
    workspace: Workspace, cohort: Cohort, definition: Definition, anchor: Anchor, ask: bool = False
) -> None:
    """Refuse an anchor that matches nobody or everybody. With `ask`, also one that can be meant in two ways."""
    index = open_index(workspace, cohort).index
    if anchor.certainty.by_cluster:
        # Advice goes by one threshold. It is given one that everyone reaches only if each reaches their cluster's.
        everyone = len(anchoring_of(workspace, cohort, replace(definition, anchors=(anchor,))).rows_of(0)) == index.size
        lenient, strictest = threshold_range(anchor.certainty)
        anchor = replace(anchor, certainty=replace(anchor.certainty, threshold=lenient if everyone else strictest))
    if (advice := anchor_advice(workspace, cohort, definition, anchor)) and (ask or not advice.is_question):
        raise UselessAnchorError(with_other_names(workspace, cohort, anchor, advice))


def add_anchor(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, anchor: Anchor, author: str) -> Phenotype:
    """Add an anchor as it was typed in the anchor box."""
    check_anchor(workspace, cohort, phenotype.definition, anchor, ask=True)
    return edit_definition(workspace, phenotype.id, lambda old: old.with_anchor(anchor), f"Added “{anchor}”", author)


def remove_anchor(workspace: Workspace, phenotype: Phenotype, text: str, author: str) -> Phenotype:
    """Remove the anchor that is typed this way."""
    return edit_definition(workspace, phenotype.id, lambda old: old.without_anchor(text), f"Removed “{text}”", author)


@dataclass(frozen=True)
class Trial:
    """What saving an anchor would do."""

    patients: int  # whom it anchors or vetoes
    near_misses: int  # observed too seldom, and anchored by nothing else
    by_frequency: tuple[int, int, int]  # observed once, twice, and more often
    anchored: int  # by the whole phenotype
    window: WindowEffect | None


def cluster_names(workspace: Workspace, cohort: Cohort, definition: Definition) -> dict[int, str]:
    """The names of the clusters that a definition's thresholds refer to."""
    clustering = clustering_of(workspace, cohort, definition)
    return {cluster.number: cluster.name for cluster in list_clusters(workspace, clustering)} if clustering else {}


def try_anchor(workspace: Workspace, cohort: Cohort, definition: Definition, old: str, anchor: Anchor) -> Trial:
    """What saving an anchor would do. `old` is the text of the anchor that it replaces, or "" if it is new."""
    changed = _replaced(definition, old, anchor)
    window = _check(workspace, cohort, definition, anchor)
    anchoring, position = anchoring_of(workspace, cohort, changed), changed.position_of(anchor.text)
    hits = slice(*anchoring.start[position : position + 2])
    rows, counts, met = anchoring.rows[hits], anchoring.counts[hits], anchoring.met[hits]
    eligible = ~anchoring.vetoed[rows] | anchor.veto
    once, twice, more = np.bincount(np.minimum(counts[eligible], 3), minlength=4)[1:].tolist()
    return Trial(
        patients=int((met & eligible).sum()),
        near_misses=int((~met & eligible & ~anchoring.anchored[rows]).sum()),
        by_frequency=(once, twice, more),
        anchored=int(anchoring.anchored.sum()),
        window=window,
    )


def save_anchor(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, old: str, anchor: Anchor, author: str, seen: int
) -> Phenotype:
    """Save an anchor from its settings, in place of the one that is typed as `old`, if any."""
    _check(workspace, cohort, phenotype.definition, anchor)
    if not old:
        summary = f"Added “{anchor}”"
    else:
        summary = f"Changed the settings of “{anchor}”" if old == anchor.text else f"Changed “{old}” to “{anchor}”"
    return edit_definition(workspace, phenotype.id, lambda base: _replaced(base, old, anchor), summary, author, seen)


def _check(workspace: Workspace, cohort: Cohort, definition: Definition, anchor: Anchor) -> WindowEffect | None:
    certainty, window = anchor.certainty, anchor.scope.window
    highest = threshold_range(certainty)[1]
    if certainty.lowered_to is not None and certainty.lowered_to >= highest:
        raise UserError(f"The lowered threshold must be below the usual one, {highest}. Change one of them.")
    effect = window_effect(open_index(workspace, cohort).index, window) if window else None
    check_anchor(workspace, cohort, definition, anchor)
    return effect


def _replaced(definition: Definition, old: str, anchor: Anchor) -> Definition:
    if not old:
        return definition.with_anchor(anchor)
    position = definition.position_of(old)
    anchors = (*definition.anchors[:position], anchor, *definition.anchors[position + 1 :])
    changed = replace(definition, anchors=anchors)
    return changed if has_cluster_thresholds(changed) else replace(changed, clustering=None)
