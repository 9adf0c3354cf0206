"""Which patients a review queue has given to whom. A card is a reviewer's leave to see and label one patient."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, DateTime, Table, Text, select

from anchorlab.store.labels import Ids, Verdict
from anchorlab.store.schema import id_column, metadata, now, owner_column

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
    Column("verdict_before", Text, nullable=False, default=""),
    Column("comment_before", Text, nullable=False, default=""),
    Column("touched_at", DateTime, nullable=False, default=now),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Card:
    id: int
    phenotype_id: int
    queue: str  # the name of an order, or the key of the anchor whose precision is being checked
    reviewer: str
    patient_id: str
    visit_id: str
    verdict: Verdict  # "" until it is answered
    verdict_before: Verdict  # with `comment_before`, the label that the answer replaced
    comment_before: str
    touched_at: datetime

    @property
    def ids(self) -> Ids:
        return self.patient_id, self.visit_id


def list_cards(db: Connection, phenotype_id: int, **having: object) -> list[Card]:
    """The one that was last given or answered comes last."""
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


def change_card(db: Connection, card_id: int, **changes: str) -> None:
    db.execute(review_cards.update().filter_by(id=card_id).values(touched_at=now(), **changes))
