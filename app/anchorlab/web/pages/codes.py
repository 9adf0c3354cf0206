"""The sheet with the code tree."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from anchorlab.services.code_browsing import browse_codes
from anchorlab.web.access import Who, allow
from anchorlab.web.responses import render
from anchorlab.web.subjects import Text, TheIndex, ThePhenotype

router = APIRouter(prefix="/phenotypes/{phenotype_id}/codes", include_in_schema=False)


@router.get("")
@allow(Who.EDITOR)
def open_sheet(request: Request, _: ThePhenotype) -> Response:
    return render(request, "codes/sheet.html")


@router.post("")
@allow(Who.EDITOR)
def branches(
    request: Request,
    phenotype: ThePhenotype,
    index: TheIndex,
    parent: Text = "",
    search: Text = "",
    skip: Annotated[int, Form(ge=0)] = 0,
) -> Response:
    found = browse_codes(index, phenotype.definition, parent, search, skip)
    return render(request, "codes/branches.html", branches=found, parent=parent, search=search, skip=skip)
