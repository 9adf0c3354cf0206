"""Add and remove anchors."""

from anchorlab.core.advice import Advice, advise
from anchorlab.core.anchoring import Anchoring, anchor_patients
from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.errors import UserError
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
    return anchor_patients(open_index(workspace, cohort).index, definition)


def check_anchor(workspace: Workspace, cohort: Cohort, definition: Definition, anchor: Anchor) -> None:
    if advice := advise(open_index(workspace, cohort).index, definition, anchor):
        raise UselessAnchorError(advice)


def add_anchor(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, anchor: Anchor, author: str) -> Phenotype:
    check_anchor(workspace, cohort, phenotype.definition, anchor)
    return edit_definition(workspace, phenotype.id, lambda old: old.with_anchor(anchor), f"Added “{anchor}”", author)


def remove_anchor(workspace: Workspace, phenotype: Phenotype, text: str, author: str) -> Phenotype:
    return edit_definition(workspace, phenotype.id, lambda old: old.without_anchor(text), f"Removed “{text}”", author)
