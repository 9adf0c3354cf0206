"""Choose a phenotype's first anchors from what the cohort has for the condition's name."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import Json

from anchorlab.core.anchors import schema
from anchorlab.core.anchors.checkup import anchor_key
from anchorlab.core.anchors.definition import Anchor, Period
from anchorlab.core.anchors.describe import conditions_of
from anchorlab.core.prose import counted
from anchorlab.services.phenotypes.anchors import anchoring_of
from anchorlab.services.teach.first_anchors.offers import Offers, add_chosen, offers_for, with_chosen
from anchorlab.services.teach.first_anchors.previews import previews_of
from anchorlab.web.access import Who, allow, audit_detail
from anchorlab.web.dependencies import Author, Text, TheWorkbench
from anchorlab.web.responses import go_to, render

router = APIRouter(prefix="/phenotypes/{phenotype_id}/start", include_in_schema=False)

# An offer travels as JSON, since a starter's anchor can have settings.
PostedAnchors = Annotated[list[Json[schema.Anchor]], Form(default_factory=list)]
PostedPeriod = Annotated[Period, Form()]


async def _chosen(chosen: PostedAnchors) -> list[Anchor]:
    return [anchor.to_core() for anchor in chosen]


async def _shown(shown: PostedAnchors) -> list[Anchor]:
    return [anchor.to_core() for anchor in shown]


Chosen = Annotated[list[Anchor], Depends(_chosen)]
Shown = Annotated[list[Anchor], Depends(_shown)]


def _as_json(anchor: Anchor) -> str:
    return schema.Anchor.from_core(anchor).model_dump_json(exclude_defaults=True)


def _render(request: Request, template: str, found: Offers, is_own_name: bool) -> Response:
    audit_detail(request, found.name)
    functions = {"anchor_key": anchor_key, "as_json": _as_json, "conditions_of": conditions_of}
    return render(request, f"phenotypes/start/{template}", found=found, is_own_name=is_own_name, **functions)


@router.get("")
@allow(Who.EDITOR, "looked up a condition's name")
def page(request: Request, state: TheWorkbench, author: Author) -> Response:
    """What the cohort has for the phenotype's own name."""
    return _render(request, "page.html", offers_for(state, state.phenotype.name, author), is_own_name=True)


@router.post("/look-up")
@allow(Who.EDITOR, "looked up a condition's name")
def look_up(
    request: Request,
    state: TheWorkbench,
    author: Author,
    shown: Shown,
    name: Text = "",
    period: PostedPeriod = "ever",
) -> Response:
    """What it has for another name, apart from what the page shows already."""
    found = offers_for(state, name, author, period, shown)
    return _render(request, "offers.html", found, is_own_name=False)


@router.post("/previews")
@allow(Who.EDITOR, "read examples of anchors")
def previews(
    request: Request, state: TheWorkbench, author: Author, shown: Shown, period: PostedPeriod = "ever"
) -> Response:
    """The offers' counts and passages anew, with or without past history."""
    by_key = dict(zip(map(anchor_key, shown), previews_of(state, shown, period, author), strict=True))
    return render(request, "phenotypes/start/previews.html", previews=by_key)


@router.post("/count")
@allow(Who.EDITOR)
def count(state: TheWorkbench, chosen: Chosen, period: PostedPeriod = "ever") -> Response:
    """How many the ticked offers would anchor."""
    definition = with_chosen(state.phenotype.definition, chosen, period)
    anchored = int(anchoring_of(state.workspace, state.cohort, definition).anchored.sum())
    words = f"{counted(anchored, state.cohort.unit)} to start from" if definition.anchors else "Nothing is ticked"
    return Response(words, media_type="text/plain")


@router.post("")
@allow(Who.EDITOR, "added anchors")
def add(
    request: Request, state: TheWorkbench, author: Author, chosen: Chosen, period: PostedPeriod = "ever"
) -> Response:
    """Add the ticked offers as anchors, and go on to Teach."""
    audit_detail(request, ", ".join(map(str, chosen)))
    add_chosen(state, chosen, period, author)
    return go_to(request, f"/phenotypes/{state.phenotype.id}/teach")
