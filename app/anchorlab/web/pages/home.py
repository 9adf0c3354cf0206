"""The cohorts, each with its phenotypes."""

from fastapi import APIRouter, Request, Response

from anchorlab.services.cohorts import list_cohorts
from anchorlab.services.phenotypes import list_phenotypes
from anchorlab.web.access import Who, allow
from anchorlab.web.responses import render
from anchorlab.web.subjects import TheWorkspace

router = APIRouter(include_in_schema=False)


@router.get("/")
@allow(Who.SIGNED_IN)
def home(request: Request, workspace: TheWorkspace) -> Response:
    cohorts = [(cohort, list_phenotypes(workspace, cohort)) for cohort in list_cohorts(workspace)]
    return render(request, "home.html", cohorts=cohorts)
