"""Phenotypes, the revisions of their definitions, and where an imported definition came from."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Column, ColumnElement, Connection, Integer, Table, Text, UniqueConstraint, select

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.anchors.schema import definition_from_json, definition_to_json
from anchorlab.store.cohorts import cohorts
from anchorlab.store.engine.database import created_column, id_column, metadata, owner_column

phenotypes = Table(
    "phenotypes",
    metadata,
    id_column(),
    owner_column("cohort"),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False, default=""),
    Column("revision", Integer, nullable=False, default=0),
    # Each edit, label and import adds one to `wanted`; `built` is the value that the newest fit started from.
    Column("wanted", Integer, nullable=False, default=0),
    Column("built", Integer, nullable=False, default=0),
    created_column(),
    UniqueConstraint("cohort_id", "name"),
    sqlite_autoincrement=True,
)

revisions = Table(
    "revisions",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("definition", JSON, nullable=False),
    Column("summary", Text, nullable=False),
    Column("author", Text, nullable=False),
    created_column(),
)

origins = Table(
    "origins",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("name", Text, nullable=False),
    Column("authors", JSON, nullable=False),
)


@dataclass(frozen=True)
class Phenotype:
    """A phenotype at its latest revision."""

    id: int
    cohort_id: int
    name: str
    description: str
    revision: int
    wanted: int
    built: int
    definition: Definition


@dataclass(frozen=True)
class Revision:
    """A definition as one edit left it. It never changes."""

    number: int
    definition: Definition
    summary: str
    author: str
    created_at: datetime


def _find(db: Connection, *conditions: ColumnElement[bool]) -> list[Phenotype]:
    latest = (revisions.c.phenotype_id == phenotypes.c.id) & (revisions.c.number == phenotypes.c.revision)
    columns = phenotypes.c["id", "cohort_id", "name", "description", "revision", "wanted", "built"]
    query = select(*columns, revisions.c.definition).join(revisions, latest).where(*conditions)
    return [Phenotype(**_with_definition(row)) for row in db.execute(query.order_by(phenotypes.c.name)).mappings()]


def _with_definition(row: Any) -> dict[str, Any]:
    return {**row, "definition": definition_from_json(row["definition"])}


def list_phenotypes(db: Connection, cohort_id: int) -> list[Phenotype]:
    """A cohort's phenotypes, by name."""
    return _find(db, phenotypes.c.cohort_id == cohort_id)


def get_phenotype(db: Connection, phenotype_id: int, lock: bool = False) -> Phenotype | None:
    """The phenotype, if it exists. With `lock`, nobody else changes it until the transaction ends."""
    if lock:
        # An import locks the cohort and then its phenotypes. Queuing a fit needs the cohort too, so it is taken first.
        cohort_id = select(phenotypes.c.cohort_id).where(phenotypes.c.id == phenotype_id).scalar_subquery()
        db.execute(select(cohorts.c.id).where(cohorts.c.id == cohort_id).with_for_update(read=True, key_share=True))
        db.execute(select(phenotypes.c.id).where(phenotypes.c.id == phenotype_id).with_for_update())
    return next(iter(_find(db, phenotypes.c.id == phenotype_id)), None)


def add_phenotype(db: Connection, cohort_id: int, name: str, description: str) -> int:
    """Add a phenotype that has no revision yet, and give its id."""
    added = phenotypes.insert().values(cohort_id=cohort_id, name=name, description=description)
    return int(db.execute(added.returning(phenotypes.c.id)).scalar_one())


def change_phenotype(db: Connection, phenotype_id: int, **values: Any) -> None:
    """Set columns of the phenotype's own row."""
    db.execute(phenotypes.update().where(phenotypes.c.id == phenotype_id).values(**values))


def delete_phenotype(db: Connection, phenotype_id: int) -> None:
    """Delete a phenotype with all that belongs to it."""
    db.execute(phenotypes.delete().where(phenotypes.c.id == phenotype_id))


def want_fit(db: Connection, phenotype_id: int) -> None:
    """Note that the newest fit is out of date."""
    change_phenotype(db, phenotype_id, wanted=phenotypes.c.wanted + 1)


def add_revision(db: Connection, phenotype_id: int, definition: Definition, summary: str, author: str) -> int:
    """Make a definition the latest revision, and give its number."""
    bump = phenotypes.update().where(phenotypes.c.id == phenotype_id).values(revision=phenotypes.c.revision + 1)
    number: int = db.execute(bump.returning(phenotypes.c.revision)).scalar_one()
    stored = definition_to_json(definition)
    values = {"phenotype_id": phenotype_id, "number": number, "definition": stored, "summary": summary}
    db.execute(revisions.insert().values(**values, author=author))
    return number


def list_revisions(db: Connection, phenotype_id: int, number: int | None = None) -> list[Revision]:
    """The revisions, newest first; or just the one with this number."""
    query = select(*revisions.c["number", "definition", "summary", "author", "created_at"])
    query = query.where(revisions.c.phenotype_id == phenotype_id).order_by(revisions.c.number.desc())
    found = db.execute(query if number is None else query.where(revisions.c.number == number))
    return [Revision(**_with_definition(row)) for row in found.mappings()]


@dataclass(frozen=True)
class Provenance:
    """The name and the authors of the definition that a phenotype was imported from."""

    name: str
    authors: list[str]


@dataclass(frozen=True)
class Edit:
    """A revision without its definition, which is cheaper to list."""

    number: int
    summary: str
    author: str
    created_at: datetime


def add_origin(db: Connection, phenotype_id: int, origin: Provenance) -> None:
    """Note where an imported phenotype came from."""
    db.execute(origins.insert().values(phenotype_id=phenotype_id, **asdict(origin)))


def get_origin(db: Connection, phenotype_id: int) -> Provenance | None:
    """Where the phenotype came from, if it was imported."""
    row = db.execute(select(*origins.c["name", "authors"]).filter_by(phenotype_id=phenotype_id)).first()
    return Provenance(*row) if row else None


def list_edits(db: Connection, phenotype_id: int) -> list[Edit]:
    """Who made each revision and what it did, newest first."""
    query = select(*revisions.c["number", "summary", "author", "created_at"]).filter_by(phenotype_id=phenotype_id)
    return [Edit(*row) for row in db.execute(query.order_by(revisions.c.number.desc()))]
