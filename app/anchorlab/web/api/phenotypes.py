"""Cohorts, phenotypes and their definitions."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from anchorlab.core.records import Unit
from anchorlab.ingest.definitions.offers import Offer
from anchorlab.ingest.definitions.own_format import DefinitionFile
from anchorlab.services.definition_files import read_definition, write_definition
from anchorlab.services.definition_imports import Choices, import_report, save_import
from anchorlab.services.phenotypes import edit_definition, list_phenotypes
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype
from anchorlab.web.access import Who, allow, audit_detail, visible_cohorts
from anchorlab.web.subjects import MAX_ID, Author, TheCohort, ThePhenotype, TheWorkspace

router = APIRouter()


@dataclass(frozen=True)
class CohortSummary:
    id: int
    name: str
    unit: Unit
    languages: list[str]
    synthetic: bool
    version: int
    counts: dict[str, int]


@dataclass(frozen=True)
class PhenotypeSummary:
    id: int
    cohort_id: int
    name: str
    description: str
    revision: int
    anchors: list[str]


@dataclass(frozen=True)
class Created:
    phenotype: PhenotypeSummary
    anchored: int
    unmatched_anchors: list[str]
    notices: list[str]


async def _content(request: Request) -> bytes:
    return await request.body()


def _offer(content: Annotated[bytes, Depends(_content)]) -> Offer:
    return read_definition(content)


# Read as strictly as a file is. The routes also name DefinitionFile, which puts it in the schema.
TheOffer = Annotated[Offer, Depends(_offer)]


def _cohort(cohort: Cohort) -> CohortSummary:
    return CohortSummary(
        cohort.id, cohort.name, cohort.unit, cohort.languages, cohort.synthetic, cohort.version, cohort.counts
    )


def _phenotype(each: Phenotype) -> PhenotypeSummary:
    anchors = list(map(str, each.definition.anchors))
    return PhenotypeSummary(each.id, each.cohort_id, each.name, each.description, each.revision, anchors)


@router.get("/cohorts", tags=["Cohorts"])
@allow(Who.SIGNED_IN)
def list_cohorts(request: Request) -> list[CohortSummary]:
    """Those of which you are an editor or an owner."""
    return list(map(_cohort, visible_cohorts(request, Who.EDITOR)))


@router.get("/cohorts/{cohort_id}", tags=["Cohorts"])
@allow(Who.EDITOR)
def get_cohort(cohort: TheCohort) -> CohortSummary:
    """Its version rises with each import."""
    return _cohort(cohort)


@router.get("/cohorts/{cohort_id}/phenotypes", tags=["Definitions"])
@allow(Who.EDITOR)
def get_phenotypes(workspace: TheWorkspace, cohort: TheCohort) -> list[PhenotypeSummary]:
    """By name."""
    return list(map(_phenotype, list_phenotypes(workspace, cohort)))


@router.post("/cohorts/{cohort_id}/phenotypes", tags=["Definitions"], status_code=201)
@allow(Who.EDITOR, "imported a definition")
def create_phenotype(
    request: Request, workspace: TheWorkspace, cohort: TheCohort, author: Author, offer: TheOffer, _: DefinitionFile
) -> Created:
    """From a definition file. Its model is trained on this cohort."""
    audit_detail(request, offer.name)
    report = import_report(workspace, cohort, offer, Choices())
    made = save_import(workspace, cohort, offer, report, offer.name, author)
    unmatched = [str(line.anchor) for line in report.lines if not line.patients]
    return Created(_phenotype(made), report.anchored, unmatched, report.notices)


@router.get("/phenotypes/{phenotype_id}", tags=["Definitions"])
@allow(Who.EDITOR)
def get_phenotype(phenotype: ThePhenotype) -> PhenotypeSummary:
    """At its latest revision."""
    return _phenotype(phenotype)


@router.get("/phenotypes/{phenotype_id}/definition", tags=["Definitions"], response_model=DefinitionFile)
@allow(Who.EDITOR, "exported the definition")
def get_definition(workspace: TheWorkspace, phenotype: ThePhenotype) -> Response:
    """The definition file, which leaves out what is default."""
    return Response(write_definition(workspace, phenotype), media_type="application/json")


@router.put("/phenotypes/{phenotype_id}/definition", tags=["Definitions"])
@allow(Who.EDITOR, "changed the definition")
def change_definition(
    workspace: TheWorkspace,
    phenotype: ThePhenotype,
    author: Author,
    offer: TheOffer,
    _: DefinitionFile,
    revision: Annotated[int, Query(ge=1, le=MAX_ID, description="The revision that you started from.")],
) -> PhenotypeSummary:
    """Saves the file's `definition` as a new revision. What others have changed meanwhile is kept, or refuses it."""
    summary = "Changed through the API"
    return _phenotype(edit_definition(workspace, phenotype.id, lambda _: offer.definition, summary, author, revision))
