"""Connect to SQLite or Postgres."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, select

BUSY_SECONDS = 30
_CONNECT_SECONDS = 10
_SCHEMA_LOCK = 0x416E63686F72  # any number that all processes agree on


def connect(url: URL) -> Engine:
    # Parameters hold patient ids and note text, which must not reach an error message or a log.
    if url.get_backend_name() != "sqlite":
        url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": str(_CONNECT_SECONDS), **url.query})
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_size=10, max_overflow=15)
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


@contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Every query sees the database as the first one did, and no writer waits."""
    with engine.connect() as connection:
        if engine.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


@contextmanager
def changing_schema(engine: Engine) -> Iterator[Connection]:
    """A transaction that may create and drop tables, for one process at a time."""
    with engine.connect().execution_options(writes=True) as connection:
        if engine.dialect.name == "sqlite":
            # SQLite alters a table by copying and dropping it, which would cascade to the rows that belong to its own.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            connection.detach()  # so that nobody else gets it from the pool
        with connection.begin():
            if engine.dialect.name == "postgresql":
                connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            yield connection


def insert_rows(db: Connection, table: str, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Hand them to the driver directly, with times and JSON as text."""
    quote = db.dialect.identifier_preparer.quote_identifier
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    cursor: Any = db.connection.cursor()
    if db.dialect.name == "sqlite":
        cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", rows)
    else:
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
