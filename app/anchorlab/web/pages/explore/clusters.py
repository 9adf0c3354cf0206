"""The Explore page's second step: the map, its clusters and their words."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import FiniteFloat

from anchorlab.core.explore.cluster_words import Weighing
from anchorlab.core.explore.dendrogram import Tree
from anchorlab.services.cohorts.patient_sets import get_selection, save_selection
from anchorlab.services.cohorts.subcohorts import request_subcohort
from anchorlab.services.explore.points import Dot, cluster_part, map_dots, outlined_part
from anchorlab.services.maps.clusters import Cluster, list_clusters, rename_cluster
from anchorlab.services.workbench.ranked_page import open_patient
from anchorlab.web.access import Who, allow, audit_detail
from anchorlab.web.dependencies import (
    CUT,
    EXPLORE,
    Author,
    Id,
    ItsCohort,
    Text,
    TheClustering,
    ThePhenotype,
    TheWorkbench,
    TheWorkspace,
)
from anchorlab.web.responses import go_to, render

router = APIRouter(include_in_schema=False)

Coordinates = Annotated[list[FiniteFloat], Form()]


@dataclass(frozen=True)
class Drawing:
    """What the browser needs to draw a map at one cut."""

    dots: list[Dot]
    clusters: list[Cluster]
    tree: Tree
    patients: int  # whom the map is of
    sampled: int
    fit: int | None  # that the scores come from


@router.get(CUT + "/drawing")
@allow(Who.EDITOR, "viewed a map")
def drawing(state: TheWorkbench, clustering: TheClustering) -> Drawing:
    """The dots, clusters and tree of a map at one cut."""
    placement, clusters = clustering.placement, list_clusters(state.workspace, clustering)
    sizes = int(placement.members.sum()), int(placement.sampled.sum())
    fit = state.fit_row.id if state.fit_row else None
    return Drawing(map_dots(state, clustering), clusters, clustering.tree, *sizes, fit)


@router.get(CUT + "/clouds")
@allow(Who.EDITOR)
def clouds(
    request: Request, workspace: TheWorkspace, clustering: TheClustering, weighing: Weighing = "distinctive"
) -> Response:
    """The cloud of each cluster."""
    drawn = [(cluster, clustering.cloud(cluster.number, weighing)) for cluster in list_clusters(workspace, clustering)]
    return render(request, "explore/clouds.html", clustering=clustering, clouds=drawn)


@router.post(CUT + "/clusters/{number}/name")
@allow(Who.EDITOR, "renamed a cluster")
def rename(workspace: TheWorkspace, clustering: TheClustering, number: Id, name: Text = "") -> dict[str, str]:
    """Rename a cluster, and give the name that it now has."""
    rename_cluster(workspace, clustering, number, name)
    return {"name": list_clusters(workspace, clustering)[number - 1].name}


@router.post(CUT + "/clusters/{number}/list")
@allow(Who.EDITOR)
def list_cluster(
    request: Request,
    workspace: TheWorkspace,
    cohort: ItsCohort,
    phenotype: ThePhenotype,
    clustering: TheClustering,
    number: Id,
) -> Response:
    """Open a cluster's patients in the workbench."""
    key = save_selection(workspace, cohort, cluster_part(clustering, number))
    return go_to(request, f"/phenotypes/{phenotype.id}?within={key}")


@router.post(CUT + "/outline")
@allow(Who.EDITOR)
def outline(
    workspace: TheWorkspace, cohort: ItsCohort, clustering: TheClustering, x: Coordinates, y: Coordinates
) -> dict[str, str | int]:
    """Save the patients inside a drawn outline as a selection."""
    part = outlined_part(clustering, list(zip(x, y, strict=False)))
    return {"within": save_selection(workspace, cohort, part), "patients": len(part.rows)}


@router.post(EXPLORE + "/subcohorts")
@allow(Who.OWNER, "saved a sub-cohort")
def save_outline(
    request: Request, workspace: TheWorkspace, cohort: ItsCohort, author: Author, within: Text, name: Text = ""
) -> Response:
    """Have a worker copy the patients inside an outline into a cohort of their own."""
    audit_detail(request, name)
    asked = request_subcohort(workspace, cohort, name, get_selection(workspace, cohort, within).rows, author)
    return go_to(request, f"/cohorts/{cohort.id}/subcohorts/{asked.id}")


@router.post(EXPLORE + "/patients/{key}")
@allow(Who.EDITOR, "viewed a patient")
def patient(request: Request, state: TheWorkbench, key: str, search: Text = "") -> Response:
    """The record of a patient whose dot was clicked."""
    status, record = open_patient(state, key, search)
    audit_detail(request, patient_id=record.patient_id)
    return render(request, "explore/patient.html", status=status, record=record, search=search)
