"""Cohorts, and the versions of their records.

An import writes a whole new version in many short transactions, and then points the cohort at it in one.
"""

import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Boolean, Column, Connection, DateTime, ForeignKey, Integer, Table, Text, select

from anchorlab.core.records import Unit
from anchorlab.store.schema import created_column, id_column, metadata, now

versions = Table(
    "versions",
    metadata,
    id_column(),
    Column("made_for", Text, nullable=False),  # the cohort's name, which may not exist yet
    Column("number", Integer, nullable=False),
    Column("folder", Text, nullable=False),
    Column("unit", Text, nullable=False),
    Column("languages", JSON, nullable=False),
    Column("cue_lists", JSON, nullable=False),  # the site's own, so that the index can be rebuilt as it was
    Column("counts", JSON, nullable=False),
    Column("touched_at", DateTime, nullable=False, default=now),  # the last sign of life from its import
    Column("retired", Boolean, nullable=False, default=False),
    sqlite_autoincrement=True,
)

cohorts = Table(
    "cohorts",
    metadata,
    id_column(),
    Column("name", Text, nullable=False, unique=True),
    Column("version_id", Integer, ForeignKey("versions.id"), nullable=False),
    Column("synthetic", Boolean, nullable=False),
    created_column(),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Cohort:
    """A cohort at its current version."""

    id: int
    name: str
    synthetic: bool
    version_id: int
    version: int  # counts from 1
    folder: str
    unit: Unit
    languages: list[str]
    cue_lists: dict[str, str]
    counts: dict[str, int]  # patients, stays, notes, events, features; `rows` is the number ranked
    imported_at: datetime


_COHORTS = select(
    *cohorts.c["id", "name", "synthetic", "version_id"],
    versions.c.number.label("version"),
    *versions.c["folder", "unit", "languages", "cue_lists", "counts"],
    versions.c.touched_at.label("imported_at"),
).join(versions)


def list_cohorts(db: Connection) -> list[Cohort]:
    return [Cohort(**row) for row in db.execute(_COHORTS.order_by(cohorts.c.name)).mappings()]


def get_cohort(db: Connection, key: int | str, lock: bool = False) -> Cohort | None:
    """By id or by name."""
    wanted = cohorts.c.id == key if isinstance(key, int) else cohorts.c.name == key
    if lock:
        db.execute(select(cohorts.c.id).where(wanted).with_for_update())
    row = db.execute(_COHORTS.where(wanted)).mappings().first()
    return Cohort(**row) if row else None


def add_cohort(db: Connection, name: str, version_id: int, synthetic: bool) -> None:
    db.execute(cohorts.insert().values(name=name, version_id=version_id, synthetic=synthetic))


def change_cohort(db: Connection, cohort_id: int, **values: Any) -> None:
    db.execute(cohorts.update().where(cohorts.c.id == cohort_id).values(**values))


def rename_cohort(db: Connection, cohort: Cohort, name: str) -> None:
    change_cohort(db, cohort.id, name=name)
    db.execute(versions.update().filter_by(made_for=cohort.name).values(made_for=name))


def delete_cohort(db: Connection, cohort_id: int) -> None:
    db.execute(cohorts.delete().where(cohorts.c.id == cohort_id))


def start_version(db: Connection, **values: Any) -> tuple[int, str]:
    """The new version's id and folder. The folder's name is random, so no stale file is ever taken for it."""
    folder = secrets.token_hex(8)
    added = versions.insert().values(folder=folder, counts={}, **values).returning(versions.c.id)
    return db.execute(added).scalar_one(), folder


def touch_version(db: Connection, version_id: int, **values: Any) -> bool:
    """False if the version has been given up."""
    alive = versions.update().where(versions.c.id == version_id, ~versions.c.retired)
    return bool(db.execute(alive.values(touched_at=now(), **values)).rowcount)


def retire_rivals(db: Connection, name: str, winner: int | None) -> None:
    """Give up every other version of this cohort: the one that it had, and imports that began from that."""
    db.execute(versions.update().where(versions.c.made_for == name, versions.c.id != winner).values(retired=True))


def give_up_unused_versions(db: Connection, silent_since: datetime) -> list[int]:
    """Those that no cohort points at, and that are retired or whose import is long silent.

    They are retired first, so that an import that wakes up cannot publish what is left of its rows.
    """
    unused = versions.c.id.not_in(select(cohorts.c.version_id))
    abandoned = versions.update().where(unused, versions.c.retired | (versions.c.touched_at < silent_since))
    return list(db.scalars(abandoned.values(retired=True).returning(versions.c.id)))


def version_folders(db: Connection) -> set[str]:
    return set(db.scalars(select(versions.c.folder)))


def delete_version(db: Connection, version_id: int) -> None:
    db.execute(versions.delete().where(versions.c.id == version_id))
