"""The user's cohorts, each with its phenotypes."""

from fastapi import APIRouter, Request, Response

from anchorlab.services.cohorts.indexing.indexes import RebuildingError
from anchorlab.services.phenotypes.phenotypes import list_phenotypes
from anchorlab.services.results.standing import standing_of
from anchorlab.services.workbench.state import fit_status, open_workbench
from anchorlab.web.access import Who, allow, may, visible_cohorts
from anchorlab.web.dependencies import ItsCohort, ThePhenotype, TheWorkspace
from anchorlab.web.responses import render

router = APIRouter(include_in_schema=False)


@router.get("/")
@allow(Who.SIGNED_IN)
def home(request: Request, workspace: TheWorkspace) -> Response:
    """The cohorts that the user may see, with their phenotypes."""
    cohorts = [
        (cohort, list_phenotypes(workspace, cohort), may(request, Who.EDITOR, cohort.id))
        for cohort in visible_cohorts(request)
    ]
    return render(request, "cohorts/home.html", cohorts=cohorts)


@router.get("/phenotypes/{phenotype_id}/standing")
@allow(Who.EDITOR, polling=True)
def standing(request: Request, workspace: TheWorkspace, cohort: ItsCohort, phenotype: ThePhenotype) -> Response:
    """One phenotype's row: its size, its validation and its next step."""
    status = fit_status(workspace, cohort, phenotype)  # first, so that no older fit is shown as up to date
    try:
        summed_up = standing_of(open_workbench(workspace, cohort, phenotype))
    except RebuildingError:
        return render(request, "cohorts/standing_awaited.html", each=phenotype, trigger="load delay:3s")
    return render(request, "cohorts/standing.html", standing=summed_up, status=status)
