"""What a route is about, taken from its path and its user."""

from typing import Annotated

from fastapi import Depends, Form, Path, Query, Request

from anchorlab.core.index import Index
from anchorlab.services.cohorts import get_cohort
from anchorlab.services.filters import Filters, Tab
from anchorlab.services.indexes import open_index
from anchorlab.services.phenotypes import get_phenotype
from anchorlab.services.workbench import Bench, open_bench
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype

MAX_ID = 2**31 - 1  # what an INTEGER column holds
Id = Annotated[int, Path(ge=1, le=MAX_ID)]
Text = Annotated[str, Form()]


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def _author(request: Request) -> str:
    return str(request.state.user_name)


TheWorkspace = Annotated[Workspace, Depends(_workspace)]
Author = Annotated[str, Depends(_author)]


def _cohort(request: Request, workspace: TheWorkspace, cohort_id: Id) -> Cohort:
    request.state.cohort = cohort = get_cohort(workspace, cohort_id)
    return cohort


def _phenotype(request: Request, workspace: TheWorkspace, phenotype_id: Id) -> Phenotype:
    request.state.phenotype = phenotype = get_phenotype(workspace, phenotype_id)
    request.state.cohort = get_cohort(workspace, phenotype.cohort_id)
    return phenotype


TheCohort = Annotated[Cohort, Depends(_cohort)]  # under /cohorts/{cohort_id}
ThePhenotype = Annotated[Phenotype, Depends(_phenotype)]  # under /phenotypes/{phenotype_id}


async def _its_cohort(request: Request, _: ThePhenotype) -> Cohort:
    cohort: Cohort = request.state.cohort
    return cohort


ItsCohort = Annotated[Cohort, Depends(_its_cohort)]  # under /phenotypes/{phenotype_id}


def _bench(
    workspace: TheWorkspace, cohort: ItsCohort, phenotype: ThePhenotype, fit: Annotated[int | None, Query()] = None
) -> Bench:
    return open_bench(workspace, cohort, phenotype, fit)


TheBench = Annotated[Bench, Depends(_bench)]  # with the fit in the query, or else the newest


def _index(workspace: TheWorkspace, cohort: ItsCohort) -> Index:
    return open_index(workspace, cohort).index


TheIndex = Annotated[Index, Depends(_index)]


async def _filters(
    tab: Annotated[Tab, Form()] = "all", show: Text = "", attribute: Text = "", within: Text = "", search: Text = ""
) -> Filters:
    return Filters(tab, show, attribute, within, search)


TheFilters = Annotated[Filters, Depends(_filters)]  # the workbench's filter form
