"""Blind review of a sample. Nothing here reads a definition, a fit or a label, so no page can show one."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response

from anchorlab.core.errors import NotFoundError
from anchorlab.core.ranking.highlights import Highlights
from anchorlab.services.cohorts.records import read_record
from anchorlab.services.validation.blind_review import Review, answer_blind, blind_work, open_review, sample_with_work
from anchorlab.services.validation.samples import sample_numbered
from anchorlab.store.labels import Verdict
from anchorlab.store.validation import Sampled
from anchorlab.web.access import Who, allow, audit_detail, may, visit_of
from anchorlab.web.dependencies import Author, ItsCohort, Text, TheIndex, ThePhenotype, TheSample, TheWorkspace
from anchorlab.web.pages.workbench.record import TheRecordRequest
from anchorlab.web.responses import render, templates

router = APIRouter(prefix="/phenotypes/{phenotype_id}/blind", include_in_schema=False)

Place = Annotated[int, Form(alias="card")]  # in the sample's shuffled order


def _adjudicating(request: Request, settle: Annotated[bool, Query()] = False) -> bool:
    if settle and not may(request, Who.EDITOR):
        raise HTTPException(403, "Only an editor can settle disagreements, since that shows both reviewers' verdicts.")
    return settle


Adjudicating = Annotated[bool, Depends(_adjudicating)]


@dataclass(frozen=True)
class _Desk:
    """One reviewer at work on one sample."""

    workspace: TheWorkspace
    cohort: ItsCohort
    index: TheIndex
    sample: TheSample
    reviewer: Author
    adjudicating: Adjudicating

    def progress(self, review: Review) -> str:
        return f"{len(blind_work(review, self.index, self.reviewer, self.adjudicating)):,} left"

    def row_of(self, patient: Sampled) -> int:
        if (row := self.index.row_of(*patient.ids)) < 0:
            raise NotFoundError("This patient's record is no longer in the cohort.")
        return row

    def card(self, request: Request, review: Review, patient: Sampled) -> dict[str, Any]:
        audit_detail(request, f"sample {self.sample.number}", patient.patient_id)
        record = read_record(self.workspace, self.cohort, self.index, self.row_of(patient), Highlights())
        earlier = review.independent(patient) if self.adjudicating else []
        html = templates.get_template("validation/card.html").render(record=record, earlier=earlier)
        return {"id": patient.place, "html": html}

    def save(self, request: Request, place: int, verdict: Verdict, comment: str) -> dict[str, str]:
        if self.adjudicating:
            visit_of(request).entry.action = "adjudicated a patient" if verdict else "took back an adjudication"
        review = answer_blind(self.workspace, self.sample, place, verdict, comment, self.reviewer, self.adjudicating)
        return {"progress": self.progress(review)}


TheDesk = Annotated[_Desk, Depends()]


@router.get("")
@allow(Who.REVIEWER, "opened a blind review")
def queue(
    request: Request,
    workspace: TheWorkspace,
    phenotype: ThePhenotype,
    index: TheIndex,
    reviewer: Author,
    adjudicating: Adjudicating,
    sample: Annotated[int | None, Query()] = None,
) -> Response:
    """The queue for this sample, or else for the newest that has work for the user."""
    if sample is None:
        chosen = sample_with_work(workspace, phenotype.id, index, reviewer)
    else:
        chosen = sample_numbered(workspace, phenotype.id, sample)
    return render(request, "validation/blind_review.html", sample=chosen, adjudicating=adjudicating)


@router.post("/{sample_id}/next")
@allow(Who.REVIEWER, "viewed a patient in a blind review")
def next_card(request: Request, desk: TheDesk, holding: Annotated[list[int] | None, Form()] = None) -> dict[str, Any]:
    """Give one card at a time, so that the audit log names each patient."""
    review, cards = open_review(desk.workspace, desk.sample), []
    waiting = blind_work(review, desk.index, desk.reviewer, desk.adjudicating)
    if patient := next((patient for patient in waiting if patient.place not in (holding or ())), None):
        cards.append(desk.card(request, review, patient))
    then = "Choose “See the results”, above." if may(request, Who.EDITOR) else "Thank you; you can close this page."
    finished = f"Nothing is left for you in this sample. {then}"
    return {"cards": cards, "progress": desk.progress(review), "finished": finished}


@router.post("/{sample_id}/answer")
@allow(Who.REVIEWER, "gave a blind verdict")
def answer(
    request: Request,
    desk: TheDesk,
    place: Place,
    verdict: Annotated[Literal["yes", "no", "unsure"], Form()],
    comment: Text = "",
) -> dict[str, str]:
    """Record a verdict."""
    return desk.save(request, place, verdict, comment)


@router.post("/{sample_id}/undo")
@allow(Who.REVIEWER, "took back a blind verdict")
def undo(request: Request, desk: TheDesk, place: Place) -> dict[str, str]:
    """Take the user's last verdict on a patient back."""
    return desk.save(request, place, "", "")


@router.post("/{sample_id}/record")
@allow(Who.REVIEWER, "read more of a record")
def more_of_record(desk: TheDesk, place: Place, asked: TheRecordRequest) -> Response:
    """More of a long record, in which only the reviewer's own search is marked."""
    return asked.answer(desk.row_of(open_review(desk.workspace, desk.sample).patient_at(place)))


@router.post("/{sample_id}/answers")
@allow(Who.REVIEWER, "listed their own blind verdicts")
def own_answers(desk: TheDesk) -> dict[str, Any]:
    """The user's own verdicts, to go back to."""
    listed = [
        {
            "id": patient.place,
            "name": " / ".join(filter(None, patient.ids)),
            "verdict": given.verdict,
            "comment": given.comment,
        }
        for patient, given in open_review(desk.workspace, desk.sample).answered_by(desk.reviewer, desk.adjudicating)
    ]
    return {"answers": listed}


@router.post("/{sample_id}/reopen")
@allow(Who.REVIEWER, "went back to a patient in a blind review")
def reopen(request: Request, desk: TheDesk, place: Place) -> dict[str, Any]:
    """A card that the user has answered, to be read again."""
    review = open_review(desk.workspace, desk.sample)
    for patient, _ in review.answered_by(desk.reviewer, desk.adjudicating):
        if patient.place == place:
            return {"cards": [desk.card(request, review, patient)]}
    raise NotFoundError("You have no verdict on this patient any more.")
