"""A definition as a file."""

from fastapi import APIRouter, Response

from anchorlab.services.definition_files import write_definition
from anchorlab.web.access import Who, allow
from anchorlab.web.responses import download
from anchorlab.web.subjects import ThePhenotype

router = APIRouter(include_in_schema=False)


@router.get("/phenotypes/{phenotype_id}/definition.json")
@allow(Who.EDITOR, "exported the definition")
def export(phenotype: ThePhenotype) -> Response:
    return download(write_definition(phenotype), f"{phenotype.name}.anchorlab.json", "application/json")
