"""A sample as a sheet to fill in, and the verdicts read back from it."""

from collections.abc import Iterable
from io import BytesIO
from itertools import count
from pathlib import Path

import pandas as pd

from anchorlab.core.errors import UserError
from anchorlab.ingest import names
from anchorlab.ingest.identifiers import ROUNDED, exact_ids
from anchorlab.ingest.reading import read_table
from anchorlab.services.import_reports import counted
from anchorlab.services.sample_reviews import Review, open_review, read_review
from anchorlab.services.samples import list_samples, locked_sample
from anchorlab.services.spreadsheets import to_csv
from anchorlab.services.verdicts import MAX_COMMENT_LENGTH, read_verdict
from anchorlab.services.workspace import Workspace
from anchorlab.store import samples as store
from anchorlab.store.cohorts import Cohort
from anchorlab.store.labels import Ids, Label
from anchorlab.store.samples import Answer, Round, Sample

MAX_SHEET_BYTES = 20 * 10**6


def blank_sheet(review: Review, cohort: Cohort) -> pd.DataFrame:
    """In the shuffled order, and never with an earlier verdict, so it also serves a second reviewer."""
    table = pd.DataFrame([patient.ids for patient in review.patients], columns=["patient_id", "visit_id"], dtype="str")
    return table[_id_columns(cohort)].assign(verdict="")


def set_aside(path: Path) -> Path | None:
    """Rename a sheet that someone has written verdicts in, so that a new one can take its name."""
    try:
        table = read_table(path) if path.is_file() else pd.DataFrame()
    except UserError:
        return None
    if "verdict" not in table or (table["verdict"] == "").all():
        return None
    spare_names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
    return path.rename(next(spare for spare in spare_names if not spare.exists()))


def record_sheet(
    workspace: Workspace,
    cohort: Cohort,
    phenotype_id: int,
    path: Path,
    author: str,
    round_: Round = "first",
    sample: Sample | None = None,
) -> str:
    """All or nothing; a blank changes nothing. Without a sample, the ids say which is meant. Returns what was done."""
    rows = _read_rows(path, cohort)
    reviews = [open_review(workspace, each) for each in ([sample] if sample else list_samples(workspace, phenotype_id))]
    review = _meant(reviews, [ids for ids, _ in rows])
    given, known = dict[Ids, Label](), _spellings(review)
    for written, label in rows:
        if label.verdict and given.setdefault(known[written], label).verdict != label.verdict:
            raise UserError(f"“{_shown(written)}” has two different verdicts in the sheet. Keep one of them.")
    if not given:
        raise UserError(f"{path.name} has no verdict yet. Write yes, no or unsure in its verdict column, and save it.")

    with workspace.write() as db:
        before = store.answers_in(db, locked_sample(db, review.sample))
        old = {ids: before[ids, round_] for ids in given if (ids, round_) in before}
        changed = {ids for ids, answer in old.items() if answer.verdict != given[ids].verdict}
        if round_ != "final" and (others := {old[ids].author for ids in changed} - {author}):
            raise UserError(
                f"The sheet would change verdicts that {min(others)} gave, so nothing was recorded. Record it as the "
                "second reviewer's, or as the final verdicts (on the command line, --round second or --round final)."
            )
        answers = {ids: Answer(label.verdict, label.comment, author) for ids, label in given.items()}
        fresh = [(ids, answer) for ids, answer in answers.items() if ids not in old or ids in changed]
        store.add_answers(db, review.sample, round_, fresh)
        if round_ == "second":  # or the queue would take these patients for done
            store.change_sample(db, review.sample, second_review=True)
        left = read_review(db, review.sample).tally["unanswered"]
    done = f"Recorded {counted(len(given), 'verdict')} for {review.sample.kind} sample {review.sample.number}"
    done += f", {len(changed):,} of them changed" * bool(changed)
    return f"{done}. {left:,} of {len(review.patients):,} still to review."


def _id_columns(cohort: Cohort) -> list[str]:
    return ["patient_id", "visit_id"] if cohort.unit == "stay" else ["patient_id"]


def _read_rows(path: Path, cohort: Cohort) -> list[tuple[Ids, Label]]:
    """Ids as they are written in the sheet."""
    table = read_table(path).rename(columns=names.key)
    for column in (*_id_columns(cohort), "verdict"):
        if list(table.columns).count(names.key(column)) != 1:
            raise UserError(
                f"{path.name} must have one column “{column}”. Keep the headers of the sheet that was drawn."
            )
    blank = pd.Series("", index=table.index, dtype="str")
    patients, visits = table["patientid"], table["visitid"] if cohort.unit == "stay" else blank
    if len(rounded := [*patients[patients.str.fullmatch(ROUNDED)], *visits[visits.str.fullmatch(ROUNDED)]]):
        raise UserError(f"A spreadsheet has rounded the id “{rounded[0]}”. Open the sheet with its ids as text.")
    ids = zip(*(exact_ids(column.str.normalize("NFC")) for column in (patients, visits)), strict=True)
    rows = []
    for own, written, comment in zip(ids, table["verdict"], table.get("comment", blank), strict=True):
        if (verdict := read_verdict(written)) is None:
            raise UserError(
                f"“{written[:40]}”, for {_shown(own)}, is not a verdict, so nothing was recorded. "
                "Write yes, no or unsure, or leave it blank for now."
            )
        if verdict or any(own):
            rows.append((own, Label(verdict, comment.replace("\0", "")[:MAX_COMMENT_LENGTH])))
    return rows


def _spellings(review: Review) -> dict[Ids, Ids]:
    """Each patient's ids, also as the sheet has them, where an apostrophe keeps one from running as a formula."""
    own = [patient.ids for patient in review.patients]
    table = pd.DataFrame(own, columns=["patient_id", "visit_id"], dtype="str")
    written = pd.read_csv(BytesIO(to_csv(table)), dtype="str", keep_default_na=False, encoding="utf-8-sig")
    return dict(zip(own, own, strict=True)) | dict(
        zip(zip(written.patient_id, written.visit_id, strict=True), own, strict=True)
    )


def _meant(reviews: list[Review], written: list[Ids]) -> Review:
    """The newest sample with exactly these patients; else the newest of all, or the only one, that has them all."""
    if not reviews:
        raise UserError("This phenotype has no sample yet. Draw one with `anchorlab validate draw`.")
    known = [_spellings(review) for review in reviews]
    holding = [review for review, own in zip(reviews, known, strict=True) if own.keys() >= set(written)]
    if whole := [review for review in holding if len(review.patients) == len(set(written))]:
        return whole[0]
    if len(holding) == 1 or (holding and holding[0] is reviews[0]):
        return holding[0]
    if holding:
        numbers = " and ".join(str(review.sample.number) for review in holding)
        raise UserError(f"These patients are in samples {numbers}. Say which is meant, with --sample.")
    nearest = max(
        range(len(reviews)), key=lambda place: len(_unpadded(known[place]).keys() & _unpadded(written).keys())
    )
    stranger = next(ids for ids in written if ids not in known[nearest])
    if padded := _unpadded(known[nearest]).get(stranger):
        raise UserError(
            f"The sheet has the id “{_shown(stranger)}” where the sample has “{_shown(padded)}”: a spreadsheet has "
            "dropped the leading zeros, so nothing was recorded. Open the sheet with its ids as text, and save that."
        )
    raise UserError(
        f"“{_shown(stranger)}” is not in sample {reviews[nearest].sample.number}, so nothing was recorded. "
        "Check that this is the right sheet and phenotype, or remove that row."
    )


def _unpadded(patients: Iterable[Ids]) -> dict[Ids, Ids]:
    return {(patient.lstrip("0"), visit.lstrip("0")): (patient, visit) for patient, visit in patients}


def _shown(ids: Ids) -> str:
    return " / ".join(filter(None, ids)) or "(no id)"
