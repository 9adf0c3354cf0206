"""What all tables share.

Each table stands in the module that queries it. One that holds a `patient_id` also holds the `version_id`,
`cohort_id` or `phenotype_id` that it belongs to, which is how erasing a patient finds it.
"""

from datetime import UTC, datetime

from sqlalchemy import Column, DateTime, ForeignKey, Integer, MetaData

from anchorlab.discovery import modules_of

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def all_tables() -> MetaData:
    """The metadata, once every module of the store has added its tables."""
    modules_of("anchorlab.store")
    return metadata


def now() -> datetime:
    """The time in UTC, without a zone, as every table keeps it."""
    return datetime.now(UTC).replace(tzinfo=None)


def id_column() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def owner_column(noun: str, primary_key: bool = False) -> Column[int]:
    """The id of the thing that a row belongs to, and is deleted with."""
    owner = ForeignKey(f"{noun}s.id", ondelete="CASCADE")
    return Column(f"{noun}_id", Integer, owner, nullable=False, primary_key=primary_key, index=not primary_key)


def created_column() -> Column[datetime]:
    return Column("created_at", DateTime, nullable=False, default=now)
