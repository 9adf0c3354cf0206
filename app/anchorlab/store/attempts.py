"""Recent attempts to sign in, counted in the database so that every web server sees the same numbers."""

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import Column, Connection, Table, Text, func, select

from anchorlab.store.credentials import digest
from anchorlab.store.schema import created_column, id_column, metadata, now
from anchorlab.store.users import lock_accounts

attempts = Table(
    "attempts",
    metadata,
    id_column(),
    Column("counter", Text, nullable=False, index=True),  # a digest, since people type passwords into the name box
    created_column(),
    sqlite_autoincrement=True,
)


def count_attempt(db: Connection, limits: Mapping[str, int], window: timedelta) -> list[int]:
    """Add one to each counter, and give the new rows' ids. If any is at its limit, add and give none."""
    lock_accounts(db)
    db.execute(attempts.delete().where(attempts.c.created_at < now() - window))
    for counter, limit in limits.items():
        if db.execute(select(func.count()).where(attempts.c.counter == digest(counter))).scalar_one() >= limit:
            return []
    return list(db.scalars(attempts.insert().returning(attempts.c.id), [{"counter": digest(each)} for each in limits]))


def forget_attempts(db: Connection, ids: list[int]) -> None:
    db.execute(attempts.delete().where(attempts.c.id.in_(ids)))
