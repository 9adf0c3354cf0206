"""The Teach page, and the requests of its script."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response

from anchorlab.core.anchors.checkup import anchor_key
from anchorlab.core.anchors.definition import Answer
from anchorlab.services.phenotypes.fits import knowledge_notice
from anchorlab.services.review.checkup import anchor_with_key
from anchorlab.services.teach.answers import GivenAnswer, take_back
from anchorlab.services.teach.cards import PatientCard, answer_card, answer_for, next_card
from anchorlab.services.teach.questions import anchors_to_narrow, progress_in_words, teaching_progress, why_no_question
from anchorlab.web.access import Who, allow, audit_detail
from anchorlab.web.dependencies import Author, ThePhenotype, TheWorkbench
from anchorlab.web.responses import render

router = APIRouter(prefix="/phenotypes/{phenotype_id}/teach", include_in_schema=False)


@router.get("")
@allow(Who.EDITOR, "opened Teach")
def page(request: Request, _: ThePhenotype) -> Response:
    """The page, which fetches its questions itself."""
    return render(request, "teach/page.html")


@router.post("/next")
@allow(Who.EDITOR, "was asked a question in Teach")
def next_question(
    request: Request, state: TheWorkbench, author: Author, holding: Annotated[list[str], Form(default_factory=list)]
) -> dict[str, Any]:
    """One more question, so that the audit log names each patient; or why there is none."""
    fit = state.fit_row.id if state.fit_row else None
    if (card := next_card(state, author, holding)) is None:
        return {"fit": fit, "card": None, "finished": why_no_question(state)}
    if isinstance(card, PatientCard):
        audit_detail(request, patient_id=card.asked.subject)
        html = render(request, "teach/patient.html", **vars(card.view), term=card.term)
        name, words = f"patient {card.asked.subject}", ["Yes, a case", "No, not a case"]
    else:
        audit_detail(request, card.asked.subject)
        html, name = render(request, "teach/term.html", card=card), f"“{card.asked.subject}”"
        words = ["Yes, the same", "No, something else"] if card.is_wording else ["Yes, as a rule", "No, not by itself"]
    shown = {"question": card.asked.question, "html": bytes(html.body).decode(), "name": name, "words": words}
    return {"fit": fit, "card": {"key": card.key, "kind": card.asked.kind, **shown}}


def _given(
    request: Request, state: TheWorkbench, key: Annotated[str, Form()], answer: Annotated[Answer, Form()]
) -> GivenAnswer:
    given = answer_for(state, key, answer)
    if given.kind == "patient":
        audit_detail(request, answer, given.subject)
    else:
        audit_detail(request, f"{answer} to “{given.subject}”")
    return given


TheAnswer = Annotated[GivenAnswer, Depends(_given)]


@router.post("/answer")
@allow(Who.EDITOR, "answered a question in Teach")
def save_answer(state: TheWorkbench, author: Author, given: TheAnswer) -> dict[str, str]:
    """Save one answer. It is safe to repeat."""
    answer_card(state, given, author)
    return {}


@router.post("/undo")
@allow(Who.EDITOR, "took back an answer in Teach")
def undo_answer(state: TheWorkbench, author: Author, given: TheAnswer) -> dict[str, str]:
    """Take one answer back. It is safe to repeat, and says so if somebody has changed the answer since."""
    outcome = take_back(state, given, author)
    return {"notice": outcome.message} if outcome and outcome.overtaken else {}


@router.get("/progress")
@allow(Who.EDITOR, polling=True)
def progress(request: Request, state: TheWorkbench) -> Response:
    """How long the list is, which anchors are in doubt, and whether to stop."""
    if (current := teaching_progress(state)) is None or state.fit is None:
        return Response()
    return render(
        request,
        "teach/progress.html",
        progress=current,
        words=progress_in_words(current, state.cohort.unit),
        caution=state.fit.ranking.caution,
        doubtful={anchor_key(each.anchor): each for each in anchors_to_narrow(state)[:2]},
        lacking=knowledge_notice(state.workspace, state.cohort, state.fit),
    )


@router.get("/anchors/{key}")
@allow(Who.EDITOR, "opened the anchor check-up")
def check_anchor(request: Request, phenotype: ThePhenotype, key: str) -> Response:
    """The check-up of one doubtful anchor, with its fixes."""
    anchors = {key: anchor_with_key(phenotype.definition, key)}
    return render(request, "review/checkup/sheet.html", anchors=anchors, done="")
