"""Create, rename, copy, delete and export phenotypes."""

from fastapi import APIRouter, Request, Response

from anchorlab.core.anchors.definition import Definition
from anchorlab.services.base.spreadsheets import to_csv
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.phenotypes import phenotypes
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.labels import labels_of
from anchorlab.services.workbench.exports import export_name, ranking_table, weights_table
from anchorlab.web.access import Who, allow, audit_detail
from anchorlab.web.dependencies import Author, ItsCohort, Text, TheCohort, ThePhenotype, TheWorkspace
from anchorlab.web.responses import download, go_to

router = APIRouter(include_in_schema=False)


@router.post("/cohorts/{cohort_id}/phenotypes")
@allow(Who.EDITOR, "created a phenotype")
def create(request: Request, workspace: TheWorkspace, cohort: TheCohort, author: Author, name: Text = "") -> Response:
    """Create an empty phenotype, and offer it anchors from its name."""
    audit_detail(request, name)
    created = phenotypes.create_phenotype(workspace, cohort, name, Definition(), author)
    return go_to(request, f"/phenotypes/{created.id}/start")


@router.post("/phenotypes/{phenotype_id}/rename")
@allow(Who.EDITOR, "renamed a phenotype")
def rename(
    request: Request,
    workspace: TheWorkspace,
    phenotype: ThePhenotype,
    name: Text = "",
    description: Text = "",
    seen_name: Text = "",
    seen_description: Text = "",
) -> Response:
    """Save the name and the description."""
    audit_detail(request, name)
    phenotypes.rename_phenotype(workspace, phenotype.id, name, description, (seen_name, seen_description))
    return Response(headers={"HX-Refresh": "true"})


@router.post("/phenotypes/{phenotype_id}/copy")
@allow(Who.EDITOR, "copied a phenotype")
def copy(
    request: Request, workspace: TheWorkspace, phenotype: ThePhenotype, author: Author, name: Text = ""
) -> Response:
    """Make a copy, and open it."""
    audit_detail(request, name)
    return go_to(request, f"/phenotypes/{phenotypes.copy_phenotype(workspace, phenotype.id, name, author).id}")


@router.post("/phenotypes/{phenotype_id}/delete")
@allow(Who.EDITOR, "deleted a phenotype")
def delete(request: Request, workspace: TheWorkspace, phenotype: ThePhenotype) -> Response:
    """Delete the phenotype, and go to the cohorts."""
    phenotypes.delete_phenotype(workspace, phenotype.id)
    return go_to(request, "/")


@router.get("/phenotypes/{phenotype_id}/ranking.csv")
@allow(Who.EDITOR, "exported the ranked list")
def ranking(workspace: TheWorkspace, cohort: ItsCohort, phenotype: ThePhenotype) -> Response:
    """Download the ranked list."""
    row, fit = current_fit(workspace, cohort, phenotype.id)
    table = ranking_table(open_index(workspace, cohort).index, fit, labels_of(workspace, phenotype.id))
    return download(to_csv(table), export_name(cohort, phenotype, row.revision, "ranking.csv"), "text/csv")


@router.get("/phenotypes/{phenotype_id}/weights.csv")
@allow(Who.EDITOR, "exported the weights")
def weights(workspace: TheWorkspace, cohort: ItsCohort, phenotype: ThePhenotype) -> Response:
    """Download the model's weights."""
    row, fit = current_fit(workspace, cohort, phenotype.id)
    return download(to_csv(weights_table(fit)), export_name(cohort, phenotype, row.revision, "weights.csv"), "text/csv")
