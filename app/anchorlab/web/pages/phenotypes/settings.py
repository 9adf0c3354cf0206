"""The sheet with a phenotype's settings."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from anchorlab.core.anchors.definition import ALWAYS_KNOWN, Period, Sources
from anchorlab.core.anchors.number_bands import read_cut_points, write_cut_points
from anchorlab.core.errors import UserError
from anchorlab.core.index.events import key_of
from anchorlab.core.index.query import tidy
from anchorlab.core.models.methods import METHODS, method_named
from anchorlab.services.cohorts.scopes import scope_choices, select_without_zero, window_effect
from anchorlab.services.phenotypes.phenotypes import definition_seen, save_settings
from anchorlab.web.access import Who, allow
from anchorlab.web.dependencies import MAX_ID, Author, ItsCohort, Text, TheIndex, ThePhenotype, TheWorkspace
from anchorlab.web.forms import TheForm, scope_from, texts_from, window_from
from anchorlab.web.responses import go_to, render, saved

router = APIRouter(prefix="/phenotypes/{phenotype_id}/settings", include_in_schema=False)


class SettingsFields(BaseModel):
    """The fields that are no part of a scope, a window or a list of sources."""

    seen: int = Field(ge=1, le=MAX_ID)
    period: Period
    method: str
    resample: bool = False
    cut_points: str = ""
    hidden: str = ""


@router.get("")
@allow(Who.EDITOR)
def open_sheet(
    request: Request, workspace: TheWorkspace, cohort: ItsCohort, phenotype: ThePhenotype, index: TheIndex
) -> Response:
    """The form with the phenotype's settings."""
    choices, learn_from = scope_choices(workspace, cohort), phenotype.definition.learn_from
    left_out = set(map(key_of, learn_from.left_out))
    training_only = set(map(key_of, learn_from.training_only))
    sources = sorted(set(index.events.sources) - set(choices.date_attributes) | left_out)
    known_early = set(map(key_of, learn_from.known_early))
    attributes = sorted(set(index.events.attributes).difference(ALWAYS_KNOWN, choices.date_attributes) | known_early)
    return render(
        request,
        "phenotypes/settings/settings.html",
        choices=choices,
        methods=METHODS,
        sources={source: source not in left_out for source in sources},
        training_only=training_only,
        known_early={attribute: attribute in known_early for attribute in attributes},
        cut_points=write_cut_points(learn_from.cut_points),
    )


@router.post("/window")
@allow(Who.EDITOR)
def try_window(request: Request, _: ThePhenotype, index: TheIndex, form: TheForm, prefix: str = "") -> Response:
    """Count what a time window keeps, as the form changes."""
    try:
        window = window_from(form, prefix)
        return render(request, "phenotypes/settings/window_effect.html", effect=window and window_effect(index, window))
    except UserError as error:
        return render(request, "phenotypes/settings/problem.html", problem=str(error))


@router.post("/without-zero")
@allow(Who.EDITOR)
def without_zero(
    request: Request, workspace: TheWorkspace, cohort: ItsCohort, phenotype: ThePhenotype, zero: Text = ""
) -> Response:
    """List the patients who lack a time zero."""
    return go_to(request, f"/phenotypes/{phenotype.id}?within={select_without_zero(workspace, cohort, zero)}")


@router.post("")
@allow(Who.EDITOR, "changed the settings")
def save(
    workspace: TheWorkspace,
    cohort: ItsCohort,
    phenotype: ThePhenotype,
    index: TheIndex,
    author: Author,
    form: TheForm,
) -> Response:
    """Save the settings as a new revision."""
    fields = _fields(form)
    method_named(fields.method)
    shown = definition_seen(workspace, phenotype, fields.seen)
    cuts = shown.learn_from.cut_points
    # Untouched ones stay as they are, even if this cohort lacks what they measure.
    if _lines(fields.cut_points) != write_cut_points(cuts):
        cuts = read_cut_points(index.events, _lines(fields.cut_points))
    used = set(texts_from(form, "used"))
    left_out = tuple(source for source in texts_from(form, "source") if source not in used)
    if as_of := window_from(form, "as_of_"):
        window_effect(index, as_of)  # refuses a time zero that nobody has
    training_only, known_early = texts_from(form, "training_only"), texts_from(form, "known_early") if as_of else ()
    settings = replace(
        shown,
        period=fields.period,
        window=window_from(form),
        learn_from=Sources(scope_from(form, "learn_"), left_out, cuts, training_only, as_of, known_early),
        hidden=tuple(_lines(fields.hidden)),
        method=fields.method,
        resample_anchored=fields.resample,
    )
    save_settings(workspace, cohort, phenotype, settings, author, fields.seen)
    return saved()


def _fields(form: TheForm) -> SettingsFields:
    """Read from the whole form, which can have more fields than FastAPI's own parameters allow."""
    try:
        return SettingsFields.model_validate(dict(form))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


def _lines(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(tidy, text.splitlines()))))
