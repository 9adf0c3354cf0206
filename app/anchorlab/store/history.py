"""Who made a phenotype: the definition that it was imported from, and its revisions without their definitions."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import JSON, Column, Connection, Table, Text, select

from anchorlab.store.phenotypes import revisions
from anchorlab.store.schema import metadata, owner_column

origins = Table(
    "origins",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("name", Text, nullable=False),
    Column("authors", JSON, nullable=False),
)


@dataclass(frozen=True)
class Origin:
    name: str
    authors: list[str]


@dataclass(frozen=True)
class Edit:
    number: int
    summary: str
    author: str
    created_at: datetime


def add_origin(db: Connection, phenotype_id: int, origin: Origin) -> None:
    db.execute(origins.insert().values(phenotype_id=phenotype_id, **asdict(origin)))


def get_origin(db: Connection, phenotype_id: int) -> Origin | None:
    row = db.execute(select(*origins.c["name", "authors"]).filter_by(phenotype_id=phenotype_id)).first()
    return Origin(*row) if row else None


def list_edits(db: Connection, phenotype_id: int) -> list[Edit]:
    """Newest first."""
    query = select(*revisions.c["number", "summary", "author", "created_at"]).filter_by(phenotype_id=phenotype_id)
    return [Edit(*row) for row in db.execute(query.order_by(revisions.c.number.desc()))]
