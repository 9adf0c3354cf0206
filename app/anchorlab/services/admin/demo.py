"""The synthetic ward, for trying the product out."""

from dataclasses import replace

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.synthetic.generator import generate_ward
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import cohort_if_any
from anchorlab.services.cohorts.indexing.term_meanings import cohort_knowledge
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.store.cohorts import Cohort

DEMO = "demo"
# What a clinician could tick, having read the passages that a new phenotype is offered.
_PHENOTYPES = {
    "Delirium": ("delirious", "acute confusional state", "cam positive", "icd10:F05.*"),
    "Pneumonia": ("pneumonia", "icd10:J12-J18"),
    "Surgical site infection": ("surgical site infection", "wound infection"),
}


def ensure_demo(workspace: Workspace, progress: Progress = no_progress) -> Cohort:
    """The demo cohort, created with a few phenotypes to look at if it is absent."""
    if cohort := cohort_if_any(workspace, DEMO):
        return cohort
    progress("Making up a surgical ward", 0)
    cohort = import_records(
        workspace, DEMO, generate_ward().records, unit="patient", synthetic=True, progress=progress
    ).cohort
    cohort_knowledge(workspace, cohort, True, progress)  # now, or the first lists would change under the user's eyes
    for name, anchors in _PHENOTYPES.items():
        create_phenotype(workspace, cohort, name, replace(Definition.typed(anchors), period="this_stay"), "Anchorlab")
    return cohort
