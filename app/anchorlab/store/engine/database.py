"""Connect to SQLite or Postgres, and give every table its common parts.

Each table stands in the module that queries it. One that holds a `patient_id` also holds the `version_id`,
`cohort_id` or `phenotype_id` that it belongs to, which is how erasing a patient finds it.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    URL,
    Column,
    Connection,
    DateTime,
    Engine,
    ForeignKey,
    Integer,
    MetaData,
    create_engine,
    event,
    func,
    inspect,
    select,
)

from anchorlab.discovery import modules_of
from anchorlab.paths import MIGRATIONS
from anchorlab.postgres_tls import with_checked_certificate

BUSY_SECONDS = 30
_CONNECT_SECONDS = 10
_LOG_BYTES = 16_000_000
_PAGE_BYTES = 32_768  # a note of 3 kB leaves a quarter of the usual 4 kB page empty
_SCHEMA_LOCK = 0x416E63686F72  # any number that all processes agree on
metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def connect(url: URL) -> Engine:
    """Make the engine for a database, set up for many processes at once."""
    # Parameters hold patient ids and note text, which must not reach an error message or a log.
    if url.get_backend_name() != "sqlite":
        url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": str(_CONNECT_SECONDS), **url.query})
        url = with_checked_certificate(url)
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_size=10, max_overflow=15)
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # `begin` below opens the transactions
        connection.execute(f"PRAGMA page_size={_PAGE_BYTES}")  # it counts only for a database that is still empty
        (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
        connection.execute(f"PRAGMA wal_autocheckpoint={_LOG_BYTES // page_bytes}")
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON", f"journal_size_limit={_LOG_BYTES}"):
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


def is_up_to_date(engine: Engine) -> bool:
    """Whether the database has had the last migration. Migrations are numbered in order."""
    last = max(file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))
    with engine.connect() as db:
        is_new = not inspect(db).has_table("alembic_version")
        return not is_new and db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == last


def insert_rows(db: Connection, table: str, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Insert many rows quickly, by handing them to the driver directly, with times and JSON as text."""
    quote = db.dialect.identifier_preparer.quote_identifier
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    cursor: Any
    with closing(db.connection.cursor()) as cursor:
        if db.dialect.name == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", rows)
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def all_tables() -> MetaData:
    """The metadata, once every module of the store has added its tables."""
    modules_of("anchorlab.store")
    return metadata


def now() -> datetime:
    """The time in UTC, without a zone, as every table keeps it."""
    return datetime.now(UTC).replace(tzinfo=None)


def id_column() -> Column[int]:
    """A table's own numbered key."""
    return Column("id", Integer, primary_key=True)


def owner_column(noun: str, primary_key: bool = False) -> Column[int]:
    """The id of the thing that a row belongs to, and is deleted with."""
    owner = ForeignKey(f"{noun}s.id", ondelete="CASCADE")
    return Column(f"{noun}_id", Integer, owner, nullable=False, primary_key=primary_key, index=not primary_key)


def created_column() -> Column[datetime]:
    """When a row was added."""
    return Column("created_at", DateTime, nullable=False, default=now)
