"""What a command is about, taken from the names that it was given."""

from contextlib import AbstractContextManager

from anchorlab.cli.console import author
from anchorlab.services.audit import record_command, recording_change
from anchorlab.services.cohorts import cohort_named
from anchorlab.services.phenotypes import phenotype_named
from anchorlab.services.workspace import Workspace, open_workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.members import Place
from anchorlab.store.open_entries import OpenEntry
from anchorlab.store.phenotypes import Phenotype


def open_phenotype(cohort: str, phenotype: str) -> tuple[Workspace, Cohort, Phenotype]:
    workspace = open_workspace()
    found = cohort_named(workspace, cohort)
    return workspace, found, phenotype_named(workspace, found, phenotype)


def audit(workspace: Workspace, action: str, cohort: Cohort | None = None, phenotype: str = "") -> None:
    """Call it before an export is written, so that nothing leaves unrecorded."""
    record_command(workspace, author(), action, cohort, phenotype)


def audited(
    workspace: Workspace, action: str, cohort: Cohort | None = None, phenotype: str = ""
) -> AbstractContextManager[OpenEntry]:
    """Around a change, so that none is made unrecorded."""
    return recording_change(workspace, author(), action, Place(cohort.id, cohort.name, phenotype) if cohort else None)
