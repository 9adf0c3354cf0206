"""The Explore page's last two steps: a candidate's certainty, and adding it as an anchor."""

from dataclasses import asdict, replace
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Depends, Form, Request, Response

from anchorlab.core.anchors.cluster_thresholds import present_form
from anchorlab.core.anchors.definition import Anchor, Certainty, CountBy, Scope
from anchorlab.core.explore.clustering import MOST_CLUSTERS
from anchorlab.services.explore.points import word_dots
from anchorlab.services.explore.thresholds import FREQUENCIES, adopt, assess, candidate, carried_thresholds
from anchorlab.services.maps.clusters import Clustering, clustering_of
from anchorlab.services.workbench.snippets import examples_of
from anchorlab.services.workbench.state import WorkbenchState, anchor_counts, open_suggestions
from anchorlab.web.access import Who, allow, audit_detail
from anchorlab.web.dependencies import CUT, EXPLORE, Author, Text, TheClustering, ThePhenotype, TheWorkbench
from anchorlab.web.forms import Seen, TheForm, text_from, whole_number
from anchorlab.web.responses import render

router = APIRouter(include_in_schema=False)

Tick = Annotated[bool, Form()]


def _anchor(
    phenotype: ThePhenotype,
    clustering: TheClustering,
    form: TheForm,
    anchor: Text,
    where: Annotated[Literal["map", "own", "everywhere"], Form()] = "map",
    count_by: Annotated[CountBy, Form()] = "mention",
    lowered: Tick = False,
    typed_at: Annotated[int | None, Form(ge=1, le=MOST_CLUSTERS)] = None,
) -> Anchor:
    """The candidate as the form has it. `typed_at` is the cut that the form showed, if the slider has moved since."""

    def number(name: str) -> int:
        return whole_number(text_from(form, name))

    typed, threshold = Anchor.typed(anchor), number("threshold")
    typed = present_form(phenotype.definition, typed) or typed
    typed_at = typed_at or clustering.count
    fields = {cluster: f"cluster_{cluster}" for cluster in range(1, typed_at + 1)}
    given = {cluster: number(field) for cluster, field in fields.items() if text_from(form, field)}
    carried = carried_thresholds(clustering.tree, given, typed_at, clustering.count, threshold)
    by_cluster = tuple((cluster, needed) for cluster, needed in sorted(carried.items()) if needed != threshold)
    lowering = (number("lowered_to"), number("when_others")) if lowered else ()
    scope = {"map": clustering.map.settings.scope, "own": typed.scope, "everywhere": Scope()}[where]
    return replace(typed, scope=scope, certainty=Certainty(threshold, count_by, by_cluster, *lowering))


TheAnchor = Annotated[Anchor, Depends(_anchor)]


@router.get(EXPLORE + "/leads")
@allow(Who.EDITOR, polling=True)
def leads(request: Request, state: TheWorkbench) -> Response:
    """The phenotype's anchors and suggestions, as words to test."""
    return render(request, "explore/leads.html", anchors=anchor_counts(state), suggestions=open_suggestions(state))


@router.post(CUT + "/candidate")
@allow(Who.EDITOR, "tried an anchor on a map")
def open_candidate(
    request: Request, state: TheWorkbench, clustering: TheClustering, anchor: Text = "", like: Text = ""
) -> Response:
    """Start testing a word or code on a map."""
    audit_detail(request, anchor)
    return _assessed(request, state, clustering, candidate(state.phenotype.definition, clustering, anchor, like))


@router.post(CUT + "/trial")
@allow(Who.EDITOR, "tried an anchor on a map")
def trial(request: Request, state: TheWorkbench, clustering: TheClustering, anchor: TheAnchor) -> Response:
    """Show what the form's thresholds would do."""
    audit_detail(request, str(anchor))
    return _assessed(request, state, clustering, anchor)


@router.post(CUT + "/examples")
@allow(Who.EDITOR, "viewed a term in context")
def examples(request: Request, state: TheWorkbench, clustering: TheClustering, anchor: TheAnchor) -> Response:
    """A few lines that hold the candidate, from the map's patients and from where the form counts it."""
    audit_detail(request, str(anchor))
    lines = examples_of(state, anchor, leaving_out=np.flatnonzero(~clustering.placement.members))
    distinct = {"".join(segment.text for segment in line): line for line in lines}
    return render(request, "explore/examples.html", examples=distinct.values())


@router.post(CUT + "/anchors")
@allow(Who.EDITOR, "added an anchor")
def add(
    request: Request,
    state: TheWorkbench,
    clustering: TheClustering,
    anchor: TheAnchor,
    author: Author,
    seen: Seen,
    switch: Tick = False,
) -> dict[str, int | None]:
    """Add the candidate as an anchor, and give the revision that this made, if it changed anything."""
    audit_detail(request, str(anchor))
    revision = adopt(state, clustering, anchor, author, switch, seen).revision
    return {"revision": revision if revision > state.phenotype.revision else None}


def _assessed(request: Request, state: WorkbenchState, clustering: Clustering, anchor: Anchor) -> Response:
    assessment = assess(state, clustering, anchor)
    return render(
        request,
        "explore/thresholds.html",
        assessment=assessment,
        name=state.name_of(str(anchor)),
        clustering=clustering,
        in_use=clustering_of(state.workspace, state.cohort, state.phenotype.definition),
        frequencies=FREQUENCIES,
        everywhere=Scope(),
        stars=[asdict(dot) for dot in word_dots(state, clustering, assessment.counts)],
    )
