"""The synthetic ward, for trying the product out."""

from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.index import Progress, no_progress
from anchorlab.core.ward.generator import STARTING_ANCHORS, generate_ward
from anchorlab.services.cohorts import cohort_if_any
from anchorlab.services.importing import import_records
from anchorlab.services.phenotypes import create_phenotype
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort

DEMO = "demo"


def ensure_demo(workspace: Workspace, progress: Progress = no_progress) -> Cohort:
    """The demo cohort, created with one phenotype to start from if it is absent."""
    if cohort := cohort_if_any(workspace, DEMO):
        return cohort
    progress("Making up a surgical ward", 0)
    cohort = import_records(
        workspace, DEMO, generate_ward().records, unit="patient", synthetic=True, progress=progress
    ).cohort
    definition = Definition(tuple(map(Anchor, STARTING_ANCHORS["delirium"])))
    create_phenotype(workspace, cohort, "Delirium", definition, "Anchorlab")
    return cohort
