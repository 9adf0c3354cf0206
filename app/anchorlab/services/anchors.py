"""Add and remove anchors."""

from dataclasses import replace

from anchorlab.core.advice import Advice, advise
from anchorlab.core.anchoring import Anchoring, anchor_patients
from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.errors import UserError
from anchorlab.core.explore.thresholds import threshold_range
from anchorlab.services.clusterings import clustering_of
from anchorlab.services.indexes import open_index
from anchorlab.services.phenotypes import edit_definition
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype


class UselessAnchorError(UserError):
    """The anchor matches nobody or everybody."""

    def __init__(self, advice: Advice) -> None:
        super().__init__(str(advice))
        self.advice = advice


def anchoring_of(workspace: Workspace, cohort: Cohort, definition: Definition) -> Anchoring:
    clustering = clustering_of(workspace, cohort, definition)
    return anchor_patients(open_index(workspace, cohort).index, definition, clustering.clusters if clustering else None)


def check_anchor(workspace: Workspace, cohort: Cohort, definition: Definition, anchor: Anchor) -> None:
    index = open_index(workspace, cohort).index
    if anchor.certainty.by_cluster:
        # Advice goes by one threshold. It is given one that everyone reaches only if each reaches their cluster's.
        everyone = len(anchoring_of(workspace, cohort, replace(definition, anchors=(anchor,))).rows_of(0)) == index.size
        lenient, strictest = threshold_range(anchor.certainty)
        anchor = replace(anchor, certainty=replace(anchor.certainty, threshold=lenient if everyone else strictest))
    if advice := advise(index, definition, anchor):
        raise UselessAnchorError(advice)


def add_anchor(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, anchor: Anchor, author: str) -> Phenotype:
    check_anchor(workspace, cohort, phenotype.definition, anchor)
    return edit_definition(workspace, phenotype.id, lambda old: old.with_anchor(anchor), f"Added “{anchor}”", author)


def remove_anchor(workspace: Workspace, phenotype: Phenotype, text: str, author: str) -> Phenotype:
    return edit_definition(workspace, phenotype.id, lambda old: old.without_anchor(text), f"Removed “{text}”", author)
