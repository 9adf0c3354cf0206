"""What users say of single patients and suggestions: labels, bookmarks and dismissals."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlalchemy import Column, Connection, Table, Text, select

from anchorlab.store.schema import created_column, id_column, metadata, owner_column

Ids: TypeAlias = tuple[str, str]  # patient_id, visit_id
Verdict: TypeAlias = Literal["yes", "no", "unsure", ""]  # "" clears a label

# A log that only grows; a patient's label is their last entry.
labels = Table(
    "labels",
    metadata,
    id_column(),
    owner_column("phenotype"),
    Column("patient_id", Text, nullable=False),
    Column("visit_id", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("comment", Text, nullable=False),
    Column("author", Text, nullable=False),
    created_column(),
    sqlite_autoincrement=True,
)

bookmarks = Table(
    "bookmarks",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("patient_id", Text, primary_key=True),
    Column("visit_id", Text, primary_key=True),
)

dismissals = Table(
    "dismissals",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("anchor", Text, primary_key=True),
)


@dataclass(frozen=True)
class Label:
    verdict: Verdict = ""
    comment: str = ""


def current_labels(db: Connection, phenotype_id: int, ids: Ids | None = None) -> dict[Ids, Label]:
    """Every label that stands, oldest first; or just that of one patient."""
    query = select(*labels.c["patient_id", "visit_id", "verdict", "comment"]).filter_by(phenotype_id=phenotype_id)
    if ids:
        query = query.filter_by(patient_id=ids[0], visit_id=ids[1])
    last = {(p, v): Label(verdict, comment) for p, v, verdict, comment in db.execute(query.order_by(labels.c.id))}
    return {key: label for key, label in last.items() if label.verdict}


def add_labels(db: Connection, phenotype_id: int, given: Iterable[tuple[Ids, Label]], author: str) -> None:
    rows = [{"patient_id": patient, "visit_id": visit, **vars(label)} for (patient, visit), label in given]
    if rows:
        db.execute(labels.insert().values(phenotype_id=phenotype_id, author=author), rows)


def bookmarked(db: Connection, phenotype_id: int) -> set[Ids]:
    found = db.execute(select(*bookmarks.c["patient_id", "visit_id"]).filter_by(phenotype_id=phenotype_id))
    return {(patient, visit) for patient, visit in found}


def set_bookmark(db: Connection, phenotype_id: int, ids: Ids, on: bool) -> None:
    _set(db, bookmarks, on, phenotype_id=phenotype_id, patient_id=ids[0], visit_id=ids[1])


def dismissed(db: Connection, phenotype_id: int) -> set[str]:
    return set(db.scalars(select(dismissals.c.anchor).filter_by(phenotype_id=phenotype_id)))


def set_dismissal(db: Connection, phenotype_id: int, anchor: str, on: bool) -> None:
    _set(db, dismissals, on, phenotype_id=phenotype_id, anchor=anchor)


def _set(db: Connection, flags: Table, on: bool, **key: object) -> None:
    db.execute(flags.delete().filter_by(**key))
    if on:
        db.execute(flags.insert().values(**key))
