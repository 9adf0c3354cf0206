"""The revisions that are to be measured against a phenotype's gold labels, and what was found."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import JSON, Column, Connection, Integer, Table, select

from anchorlab.store.schema import metadata, owner_column

comparisons = Table(
    "comparisons",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("revision", Integer, primary_key=True, autoincrement=False),
    Column("result", JSON(none_as_null=True)),
)


def compared(db: Connection, phenotype_id: int) -> dict[int, Any]:
    """By revision, oldest first; None until it has been measured."""
    query = select(*comparisons.c["revision", "result"]).filter_by(phenotype_id=phenotype_id)
    return {row.revision: row.result for row in db.execute(query.order_by(comparisons.c.revision))}


def choose_compared(db: Connection, phenotype_id: int, revisions: Collection[int]) -> None:
    db.execute(
        comparisons.delete().filter_by(phenotype_id=phenotype_id).where(comparisons.c.revision.not_in(revisions))
    )
    for revision in set(revisions) - compared(db, phenotype_id).keys():
        db.execute(comparisons.insert().values(phenotype_id=phenotype_id, revision=revision))


def save_result(db: Connection, phenotype_id: int, revision: int, result: Any) -> None:
    db.execute(comparisons.update().filter_by(phenotype_id=phenotype_id, revision=revision).values(result=result))
