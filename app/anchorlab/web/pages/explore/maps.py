"""The Explore page, and its first step: making a map."""

from importlib.metadata import version
from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import FileResponse

from anchorlab.core.anchors.definition import Scope
from anchorlab.core.explore.cohort_map import MOST_COMPONENTS, USUAL_COMPONENTS, MapSettings
from anchorlab.core.explore.map_terms import Basis, usual_basis
from anchorlab.services.base.jobs import cancel_job, latest_job, retry_job
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.patient_sets import get_selection, save_selection
from anchorlab.services.cohorts.scopes import scope_choices
from anchorlab.services.explore.points import listed_part
from anchorlab.services.maps import maps
from anchorlab.services.maps.clusters import clustering_of, has_cluster_thresholds, open_clustering
from anchorlab.web.access import Who, allow
from anchorlab.web.dependencies import (
    EXPLORE,
    MAX_ID,
    Author,
    ItsCohort,
    Text,
    TheFilters,
    TheMap,
    ThePhenotype,
    TheWorkbench,
    TheWorkspace,
)
from anchorlab.web.forms import TheForm, scope_from
from anchorlab.web.responses import go_to, render

router = APIRouter(include_in_schema=False)

Number = Annotated[int | None, Query(ge=1, le=MAX_ID)]
_RELOAD = {"HX-Refresh": "true"}


@router.get("/plotly.min.js")
@allow(Who.SIGNED_IN)
def plotly_script() -> Response:
    """Plotly's script, as its package ships it. The page asks for it by version, so a browser can keep it."""
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), media_type="text/javascript", headers=headers)


@router.get(EXPLORE)
@allow(Who.EDITOR, "opened the Explore page")
def explore(
    request: Request,
    workspace: TheWorkspace,
    cohort: ItsCohort,
    phenotype: ThePhenotype,
    map: Number = None,
    clusters: Number = None,
    within: str = "",
) -> Response:
    """The Explore page. It opens on the clustering that the phenotype uses, or else on the newest map."""
    kept, in_use = maps.list_maps(workspace, cohort), clustering_of(workspace, cohort, phenotype.definition)
    shown = maps.get_map(workspace, cohort, map) if map else in_use.map if in_use else next(iter(kept), None)
    if shown and in_use and shown.id == in_use.map.id:
        clusters = clusters or in_use.count
    ready = shown and not within and maps.placement_of(workspace, cohort, shown)
    return render(
        request,
        "explore/page.html",
        maps=kept,
        map=None if within else shown,
        settings=shown.settings
        if shown
        else MapSettings.chosen(Scope(), usual_basis(open_index(workspace, cohort).index)),
        usual_components=USUAL_COMPONENTS,
        most_components=MOST_COMPONENTS,
        clustering=open_clustering(workspace, cohort, shown, clusters) if shown and ready else None,
        job=shown and latest_job(workspace, maps.MAP, shown.id),
        unknown_clustering=has_cluster_thresholds(phenotype.definition) and not in_use,
        choices=scope_choices(workspace, cohort),
        within=within,
        selection=get_selection(workspace, cohort, within) if within else None,
        plotly_version=version("plotly"),
    )


@router.post(EXPLORE + "/lists")
@allow(Who.EDITOR)
def map_this_list(request: Request, state: TheWorkbench, filters: TheFilters) -> Response:
    """Open the Explore page for the patients of a workbench list."""
    key = save_selection(state.workspace, state.cohort, listed_part(state, filters))
    return go_to(request, f"/phenotypes/{state.phenotype.id}/explore?within={key}")


@router.post(EXPLORE + "/maps")
@allow(Who.EDITOR, "made a map")
def make(
    request: Request,
    workspace: TheWorkspace,
    cohort: ItsCohort,
    phenotype: ThePhenotype,
    author: Author,
    form: TheForm,
    components: Annotated[int | None, Form()] = None,
    basis: Annotated[Basis | None, Form()] = None,
    published: Annotated[bool, Form()] = False,
    within: Text = "",
    same_as: Annotated[int | None, Form(ge=1, le=MAX_ID)] = None,
) -> Response:
    """Ask for a map of a selection, of the same patients as another map, or else of everyone."""
    part = get_selection(workspace, cohort, within) if within else None
    if same_as:
        part = maps.part_of(workspace, cohort, maps.get_map(workspace, cohort, same_as))
    scope, basis = scope_from(form), basis or usual_basis(open_index(workspace, cohort).index)
    if basis == "codes":  # the form hides its note types and sections, but still sends them
        settings = MapSettings.chosen(Scope(window=scope.window), basis, components)
    else:
        settings = MapSettings.chosen(scope, "published" if published else basis, components)
    made = maps.request_map(workspace, cohort, settings, author, part)
    return go_to(request, f"/phenotypes/{phenotype.id}/explore?map={made.id}")


@router.get(EXPLORE + "/maps/{map_id}/progress")
@allow(Who.EDITOR, polling=True)
def progress(workspace: TheWorkspace, map: TheMap) -> dict[str, object]:
    """How far the making of a map has come."""
    job = latest_job(workspace, maps.MAP, map.id)
    return {"open": job.is_open, "step": job.step, "share": job.share} if job else {"open": False}


@router.post(EXPLORE + "/maps/{map_id}/cancel")
@allow(Who.EDITOR, "cancelled a map")
def cancel(workspace: TheWorkspace, map: TheMap) -> Response:
    """Stop the making of a map."""
    if job := latest_job(workspace, maps.MAP, map.id):
        cancel_job(workspace, job)
    return Response(headers=_RELOAD)


@router.post(EXPLORE + "/maps/{map_id}/retry")
@allow(Who.EDITOR, "retried a map")
def retry(workspace: TheWorkspace, map: TheMap) -> Response:
    """Try again to make a map that failed or was cancelled."""
    if job := latest_job(workspace, maps.MAP, map.id):
        retry_job(workspace, job)
    return Response(headers=_RELOAD)


@router.post(EXPLORE + "/maps/{map_id}/delete")
@allow(Who.EDITOR, "deleted a map")
def delete(
    request: Request, workspace: TheWorkspace, cohort: ItsCohort, phenotype: ThePhenotype, map: TheMap
) -> Response:
    """Delete a map."""
    maps.delete_map(workspace, cohort, map)
    return go_to(request, f"/phenotypes/{phenotype.id}/explore")
