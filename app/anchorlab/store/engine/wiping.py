"""Take the old copies of deleted rows out of the database's files."""

import time
from collections.abc import Iterable
from contextlib import closing

from sqlalchemy import Connection, Engine, Table, exc, func, select, text

from anchorlab.store.engine.database import BUSY_SECONDS, all_tables
from anchorlab.store.engine.faults import Fault, fault_of

_PAUSE_SECONDS = 0.1
_OLDER_TRANSACTIONS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() "
    "AND backend_type = 'client backend' AND xact_start < :moment"
)


def rewrite_database(engine: Engine) -> bool:
    """Write the database's files anew, without the deleted rows. False if a long reader was in the way.

    SQLite's `secure_delete` zeroes a deleted row, but not the copies that it left on other pages.
    """
    if engine.dialect.name != "sqlite":
        return _rewrite_tables(engine, all_tables().sorted_tables)
    with closing(engine.raw_connection()) as connection:
        connection.cursor().execute("VACUUM")
    return True


def wipe_last_copies(engine: Engine, *changed: Table) -> bool:
    """Drop what is left after a rewrite, also of the tables `changed` since. False if a long reader was in the way.

    On SQLite that is the write-ahead log, which holds old pages.
    """
    if engine.dialect.name != "sqlite":
        return not changed or _rewrite_tables(engine, changed)
    with closing(engine.raw_connection()) as connection:
        cursor, deadline = connection.cursor(), time.monotonic() + BUSY_SECONDS
        while True:  # SQLite waits for readers, but not for another connection's checkpoint
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            busy = cursor.fetchall()[0][0]
            if not busy or time.monotonic() > deadline:
                return not busy
            time.sleep(_PAUSE_SECONDS)


def _rewrite_tables(engine: Engine, tables: Iterable[Table]) -> bool:
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        db.detach()  # so that nobody else gets its setting from the pool
        db.exec_driver_sql("SET lock_timeout = '1s'")  # everyone else queues behind a lock that is waited for
        return _outwait_readers(db) and all(_rewrite_table(db, table) for table in tables)


def _outwait_readers(db: Connection) -> bool:
    """Postgres copies a deleted row too, as long as an open transaction could still see it."""
    moment, deadline = db.scalar(select(func.now())), time.monotonic() + BUSY_SECONDS
    while (readers := db.scalar(_OLDER_TRANSACTIONS, {"moment": moment})) and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)
    return not readers


def _rewrite_table(db: Connection, table: Table) -> bool:
    """It is analysed too, since the planner's statistics quote values."""
    deadline = time.monotonic() + BUSY_SECONDS
    while time.monotonic() < deadline:
        try:
            db.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {db.dialect.identifier_preparer.format_table(table)}")
        except exc.DBAPIError as error:
            if fault_of(error) is not Fault.LOCKED:
                raise
            time.sleep(_PAUSE_SECONDS)
        else:
            return True
    return False
