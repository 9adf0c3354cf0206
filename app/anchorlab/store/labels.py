"""What users say of single patients: labels, bookmarks, and the cards on which a review queue asked them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from sqlalchemy import Column, Connection, DateTime, Integer, Table, Text, select

from anchorlab.store.engine.database import created_column, id_column, metadata, now, owner_column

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

# Suggestions that were put aside before terms could be answered. Nothing new is added.
dismissals = Table(
    "dismissals",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("anchor", Text, primary_key=True),
)

# A card is a reviewer's leave to see and label one patient.
review_cards = Table(
    "review_cards",
    metadata,
    id_column(),
    owner_column("phenotype"),
    Column("queue", Text, nullable=False),
    Column("reviewer", Text, nullable=False),
    Column("patient_id", Text, nullable=False),
    Column("visit_id", Text, nullable=False),
    Column("verdict", Text, nullable=False, default=""),
    Column("touched_at", DateTime, nullable=False, default=now),
    Column("step_id", Integer, nullable=False, default=0, server_default="0"),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Label:
    """A verdict on one patient. The comment outlasts a verdict that is cleared."""

    verdict: Verdict = ""
    comment: str = ""


@dataclass(frozen=True)
class LabelEntry:
    """An entry in the log of labels. The default stands for a patient who has none."""

    id: int = 0
    label: Label = Label()
    author: str = ""
    authors: tuple[str, ...] = ()  # all who have given this verdict since the patient last had another


def log_entries(db: Connection, phenotype_id: int, ids: Ids | None = None) -> Iterator[tuple[Ids, LabelEntry]]:
    """Every entry with its patient, oldest first; or just those of one patient."""
    query = select(*labels.c["id", "patient_id", "visit_id", "verdict", "comment", "author"])
    query = query.filter_by(phenotype_id=phenotype_id)
    if ids:
        query = query.filter_by(patient_id=ids[0], visit_id=ids[1])
    last: dict[Ids, LabelEntry] = {}
    for entry_id, patient, visit, verdict, comment, author in db.execute(query.order_by(labels.c.id)):
        earlier = last.get((patient, visit))
        agreeing = earlier.authors if earlier and earlier.label.verdict == verdict else ()
        authors = agreeing if author in agreeing or not verdict else (*agreeing, author)
        last[patient, visit] = LabelEntry(entry_id, Label(verdict, comment), author, authors)
        yield (patient, visit), last[patient, visit]


def last_entries(db: Connection, phenotype_id: int, ids: Ids | None = None) -> dict[Ids, LabelEntry]:
    """Each patient's last entry, cleared labels included; or just that of one patient."""
    return dict(log_entries(db, phenotype_id, ids))


def current_labels(db: Connection, phenotype_id: int, ids: Ids | None = None) -> dict[Ids, Label]:
    """Every label that stands, oldest first; or just that of one patient."""
    return {key: entry.label for key, entry in last_entries(db, phenotype_id, ids).items() if entry.label.verdict}


def add_labels(db: Connection, phenotype_id: int, given: Iterable[tuple[Ids, Label]], author: str) -> dict[Ids, int]:
    """Add one author's labels to the log, and give each new entry's id."""
    return add_entries(db, phenotype_id, {ids: LabelEntry(label=label, author=author) for ids, label in given})


def add_entries(db: Connection, phenotype_id: int, entries: Mapping[Ids, LabelEntry]) -> dict[Ids, int]:
    """Add copies of entries to the log, each under its own author, and give each new entry's id."""
    rows = [
        {"patient_id": patient, "visit_id": visit, "author": entry.author, **vars(entry.label)}
        for (patient, visit), entry in entries.items()
    ]
    if not rows:
        return {}
    added = labels.insert().values(phenotype_id=phenotype_id).returning(*labels.c["id", "patient_id", "visit_id"])
    return {(patient, visit): entry_id for entry_id, patient, visit in db.execute(added, rows)}


def bookmarked(db: Connection, phenotype_id: int) -> set[Ids]:
    """The patients who have a bookmark."""
    rows = db.execute(select(*bookmarks.c["patient_id", "visit_id"]).filter_by(phenotype_id=phenotype_id))
    return {(patient, visit) for patient, visit in rows}


def set_bookmark(db: Connection, phenotype_id: int, ids: Ids, on: bool) -> None:
    """Add or remove a bookmark."""
    _set(db, bookmarks, on, phenotype_id=phenotype_id, patient_id=ids[0], visit_id=ids[1])


def dismissed(db: Connection, phenotype_id: int) -> set[str]:
    """The suggestions that were put aside, as they are typed."""
    return set(db.scalars(select(dismissals.c.anchor).filter_by(phenotype_id=phenotype_id)))


def set_dismissal(db: Connection, phenotype_id: int, anchor: str, on: bool) -> None:
    """Put a suggestion aside, or bring it back."""
    _set(db, dismissals, on, phenotype_id=phenotype_id, anchor=anchor)


def _set(db: Connection, flags: Table, on: bool, **key: object) -> None:
    db.execute(flags.delete().filter_by(**key))
    if on:
        db.execute(flags.insert().values(**key))


@dataclass(frozen=True)
class Card:
    """One patient, given to one reviewer by one queue."""

    id: int
    phenotype_id: int
    queue: str  # the name of an order, or the key of the anchor whose precision is being checked
    reviewer: str
    patient_id: str
    visit_id: str
    verdict: Verdict  # "" until it is answered
    touched_at: datetime
    step_id: int  # the undo step of its latest answer, or 0

    @property
    def ids(self) -> Ids:
        """The patient whom it is about."""
        return self.patient_id, self.visit_id


def list_cards(db: Connection, phenotype_id: int, **having: object) -> list[Card]:
    """The cards with these values. The one that was last given or answered comes last."""
    query = select(review_cards).filter_by(phenotype_id=phenotype_id, **having)
    return [Card(*row) for row in db.execute(query.order_by(*review_cards.c["touched_at", "id"]))]


def give_card(db: Connection, phenotype_id: int, queue: str, reviewer: str, ids: Ids) -> int:
    """The id of a new card, or of the unanswered one that the reviewer already has."""
    fields = {"queue": queue, "reviewer": reviewer, "patient_id": ids[0], "visit_id": ids[1], "verdict": ""}
    for card in list_cards(db, phenotype_id, **fields):
        change_card(db, card.id)
        return card.id
    added = review_cards.insert().values(phenotype_id=phenotype_id, **fields).returning(review_cards.c.id)
    return int(db.execute(added).scalar_one())


def change_card(db: Connection, card_id: int, **changes: str | int) -> None:
    """Change a card's values, and note that it was in use just now."""
    db.execute(review_cards.update().filter_by(id=card_id).values(touched_at=now(), **changes))
