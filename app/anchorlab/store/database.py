"""Connect to SQLite or Postgres."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, Engine, create_engine, event

BUSY_SECONDS = 30


def connect(url: URL) -> Engine:
    # Parameters hold patient ids and note text, which must not reach an error message or a log.
    if url.get_backend_name() != "sqlite":
        return create_engine(url.set(drivername="postgresql+psycopg"), hide_parameters=True, pool_pre_ping=True)
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # `begin` below opens the transactions
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON", "journal_size_limit=16000000"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that starts by reading cannot wait for the write lock later; it would fail at once.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """A transaction. Keep it short: on SQLite it holds the only write lock."""
    with engine.connect().execution_options(writes=True) as connection, connection.begin():
        yield connection
