"""Releases: revisions that have been given a name. A release never changes its name, revision or model."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, Integer, Table, Text, UniqueConstraint, select

from anchorlab.store.records import hierarchy
from anchorlab.store.schema import created_column, id_column, metadata, owner_column

releases = Table(
    "releases",
    metadata,
    id_column(),
    owner_column("phenotype"),
    Column("name", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("author", Text, nullable=False),
    Column("model", Text),  # the frozen scorer's JSON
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


def add_release(db: Connection, phenotype_id: int, name: str, revision: int, author: str, model: str) -> None:
    values = {"name": name, "revision": revision, "author": author, "model": model}
    db.execute(releases.insert().values(phenotype_id=phenotype_id, **values))


def model_of(db: Connection, release_id: int) -> str | None:
    model: str | None = db.scalar(select(releases.c.model).filter_by(id=release_id))
    return model


def hierarchy_links(db: Connection, version_id: int) -> list[tuple[str, str, str]]:
    """Source, code and parent, from which a release takes the links that it needs."""
    found = db.execute(select(*hierarchy.c["source", "code", "parent"]).filter_by(version_id=version_id))
    return [(source, code, parent) for source, code, parent in found]


def list_releases(db: Connection, phenotype_id: int) -> list[Release]:
    """Newest first."""
    query = select(*releases.c["id", "phenotype_id", "name", "revision", "author", "created_at"])
    query = query.filter_by(phenotype_id=phenotype_id).order_by(releases.c.id.desc())
    return [Release(**row) for row in db.execute(query).mappings()]
