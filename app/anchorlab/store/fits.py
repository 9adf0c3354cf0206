"""The fits that have been published. Their arrays are files, and any of them can be computed again."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, DateTime, Integer, Table, Text, select

from anchorlab.store.phenotypes import phenotypes
from anchorlab.store.schema import created_column, id_column, metadata, now, owner_column

fits = Table(
    "fits",
    metadata,
    id_column(),
    owner_column("phenotype"),
    owner_column("version"),
    Column("revision", Integer, nullable=False),
    Column("built", Integer, nullable=False),
    Column("folder", Text, nullable=False),
    Column("anchored", Integer, nullable=False),
    Column("shown_at", DateTime),  # when a page last said that it shows this fit
    created_column(),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class FitRow:
    id: int
    revision: int
    built: int  # the phenotype's `wanted` when the fit began
    folder: str
    anchored: int
    shown_at: datetime | None


def publish_fit(db: Connection, phenotype_id: int, built: int, **values: Any) -> bool:
    """False, and nothing changes, if a fit that is as new has been published."""
    newer = phenotypes.update().where(phenotypes.c.id == phenotype_id, phenotypes.c.built < built)
    if not db.execute(newer.values(built=built)).rowcount:
        return False
    db.execute(fits.insert().values(phenotype_id=phenotype_id, built=built, **values))
    return True


def list_fits(db: Connection, phenotype_id: int, version_id: int) -> list[FitRow]:
    """Newest first."""
    query = select(*fits.c["id", "revision", "built", "folder", "anchored", "shown_at"])
    query = query.filter_by(phenotype_id=phenotype_id, version_id=version_id).order_by(fits.c.built.desc())
    return [FitRow(**row) for row in db.execute(query).mappings()]


def mark_shown(db: Connection, fit_id: int) -> None:
    db.execute(fits.update().filter_by(id=fit_id).values(shown_at=now()))


def delete_fits(db: Connection, fit_ids: list[int]) -> None:
    db.execute(fits.delete().where(fits.c.id.in_(fit_ids)))
