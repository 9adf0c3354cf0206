"""Sub-cohorts that have been asked for, and which cohorts each one's records came from."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, ForeignKey, Integer, Table, Text, func, select

from anchorlab.store.schema import id_column, metadata, owner_column

requests = Table(
    "subcohort_requests",
    metadata,
    id_column(),
    owner_column("cohort"),
    Column("name", Text, nullable=False),
    Column("selection", Text, nullable=False),  # its key
    Column("author", Text, nullable=False),
    Column("made_id", Integer, ForeignKey("cohorts.id", ondelete="CASCADE")),
    sqlite_autoincrement=True,
)

# Every ancestor, not just the parent, so that an erasure still finds a sub-cohort whose parent has been deleted.
lineage = Table(
    "lineage",
    metadata,
    owner_column("cohort", primary_key=True),
    Column("ancestor_id", Integer, ForeignKey("cohorts.id", ondelete="CASCADE"), primary_key=True),
)


@dataclass(frozen=True)
class SubcohortRequest:
    id: int
    cohort_id: int
    name: str
    selection: str
    author: str
    made_id: int | None


def add_request(db: Connection, cohort_id: int, name: str, selection: str, author: str) -> SubcohortRequest:
    added = requests.insert().values(cohort_id=cohort_id, name=name, selection=selection, author=author)
    return SubcohortRequest(**db.execute(added.returning(requests)).mappings().one())


def get_request(db: Connection, request_id: int) -> SubcohortRequest | None:
    row = db.execute(select(requests).filter_by(id=request_id)).mappings().first()
    return SubcohortRequest(**row) if row else None


def fulfil_request(db: Connection, request_id: int, made_id: int) -> None:
    db.execute(requests.update().filter_by(id=request_id).values(made_id=made_id))


def add_lineage(db: Connection, cohort_id: int, parent_id: int) -> None:
    older = db.scalars(select(lineage.c.ancestor_id).filter_by(cohort_id=parent_id)).all()
    db.execute(lineage.insert().values(cohort_id=cohort_id), [{"ancestor_id": each} for each in (parent_id, *older)])


def nearest_ancestor(db: Connection, cohort_id: int) -> int | None:
    nearest: int | None = db.scalar(select(func.max(lineage.c.ancestor_id)).filter_by(cohort_id=cohort_id))
    return nearest


def descendants(db: Connection, cohort_id: int) -> list[int]:
    """Each after its parent."""
    return list(db.scalars(select(lineage.c.cohort_id).filter_by(ancestor_id=cohort_id).order_by(lineage.c.cohort_id)))
