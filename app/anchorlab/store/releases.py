"""Releases: revisions that have been given a name. A release never changes its name or its revision."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, Integer, Table, Text, UniqueConstraint, select

from anchorlab.store.schema import created_column, id_column, metadata, owner_column

releases = Table(
    "releases",
    metadata,
    id_column(),
    owner_column("phenotype"),
    Column("name", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("author", Text, nullable=False),
    Column("model", Text),  # the frozen scorer's JSON, once it has been made
    created_column(),
    UniqueConstraint("phenotype_id", "name"),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Release:
    id: int
    phenotype_id: int
    name: str
    revision: int
    author: str
    created_at: datetime


def add_release(db: Connection, phenotype_id: int, name: str, revision: int, author: str) -> None:
    db.execute(releases.insert().values(phenotype_id=phenotype_id, name=name, revision=revision, author=author))


def list_releases(db: Connection, phenotype_id: int) -> list[Release]:
    """Newest first."""
    query = select(*releases.c["id", "phenotype_id", "name", "revision", "author", "created_at"])
    query = query.filter_by(phenotype_id=phenotype_id).order_by(releases.c.id.desc())
    return [Release(**row) for row in db.execute(query).mappings()]
