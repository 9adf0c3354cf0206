"""Each user's role in each cohort."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlalchemy import Column, Connection, Table, Text, select

from anchorlab.store.cohorts import cohorts
from anchorlab.store.phenotypes import phenotypes
from anchorlab.store.schema import metadata, owner_column
from anchorlab.store.users import find_user

Role: TypeAlias = Literal["reviewer", "editor", "owner"]  # each may do all that the one before may

members = Table(
    "members",
    metadata,
    owner_column("cohort", primary_key=True),
    owner_column("user", primary_key=True),
    Column("role", Text, nullable=False),
)


@dataclass(frozen=True)
class Place:
    """The cohort, and perhaps the phenotype, that something is done in."""

    cohort_id: int
    cohort_name: str
    phenotype_name: str = ""


def set_role(db: Connection, cohort_id: int, user_id: int, role: Role | None) -> None:
    db.execute(members.delete().filter_by(cohort_id=cohort_id, user_id=user_id))
    if role:
        db.execute(members.insert().values(cohort_id=cohort_id, user_id=user_id, role=role))


def make_owner(db: Connection, cohort_id: int, user_name: str) -> None:
    """Does nothing for a name that is no user's, such as the command line's."""
    if user := find_user(db, name=user_name):
        set_role(db, cohort_id, user.id, "owner")


def roles_of_user(db: Connection, user_id: int) -> dict[int, Role]:
    """By cohort id."""
    return {row.cohort_id: row.role for row in db.execute(select(members).filter_by(user_id=user_id))}


def roles_in_cohort(db: Connection, cohort_id: int) -> dict[int, Role]:
    """By user id."""
    return {row.user_id: row.role for row in db.execute(select(members).filter_by(cohort_id=cohort_id))}


def find_place(db: Connection, cohort_id: int | None, phenotype_id: int | None) -> Place | None:
    """Given both, the phenotype must be in the cohort."""
    query = select(cohorts.c.id, cohorts.c.name)
    if cohort_id is not None:
        query = query.where(cohorts.c.id == cohort_id)
    if phenotype_id is not None:
        query = query.add_columns(phenotypes.c.name).join(phenotypes).where(phenotypes.c.id == phenotype_id)
    row = db.execute(query).first()
    return Place(*row) if row else None
