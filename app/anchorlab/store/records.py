"""The tables that hold patients, notes and events, and each cohort's feature dictionary.

A row belongs to the import that first stored it, and never changes place. Its *key* is that entry's id and its position
there, in one number.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Connection,
    DateTime,
    ForeignKey,
    Index,
    Integer,
    Row,
    Table,
    Text,
    bindparam,
    cast,
    func,
    literal,
    select,
)

from anchorlab.core.arrays import Ints
from anchorlab.core.records.log import COLUMNS, KINDS, Kind
from anchorlab.core.records.spool import batches_of, spooled
from anchorlab.core.records.tables import table
from anchorlab.store.cohorts import cohorts
from anchorlab.store.engine.database import insert_rows, metadata, owner_column

ROWS_PER_TRANSACTION = 5_000  # about 20 ms of SQLite's write lock
ROWS_PER_ENTRY = 2**32  # a key is entry_id * ROWS_PER_ENTRY + position
_ROWS_PER_READ = 2_000  # more would keep the garbage collector busy
_LONGEST_TERM = 600  # characters, so that it fits an entry of a Postgres index
_TYPES = {"time": DateTime, "whole_day": Boolean}


def entry_column() -> Column[int]:
    """The import that stored a row."""
    return Column("entry_id", Integer, ForeignKey("log_entries.id", ondelete="CASCADE"), primary_key=True)


TABLES: dict[Kind, Table] = {
    kind: Table(
        kind,
        metadata,
        entry_column(),
        Column("position", Integer, primary_key=True, autoincrement=False),
        *(Column(name, _TYPES.get(name, Text), nullable=name == "time") for name in COLUMNS[kind]),
    )
    for kind in KINDS
}
Index(None, TABLES["patients"].c.patient_id)

features = Table(
    "features",
    metadata,
    owner_column("cohort", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("patients", Integer, nullable=False),
)


def batches(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows with their positions, a transaction's worth at a time."""
    position = 0
    for some in batches_of(rows):  # fewer, if they are long
        for start in range(0, len(some), ROWS_PER_TRANSACTION):
            batch = some.iloc[start : start + ROWS_PER_TRANSACTION]
            yield batch.assign(position=range(position, position + len(batch)))
            position += len(batch)


def insert_batch(db: Connection, kind: Kind, entry_id: int, batch: pd.DataFrame) -> None:
    """Hand the rows to the driver directly, which is several times faster than binding each one."""
    columns = pa.Table.from_pandas(batch.assign(entry_id=entry_id), preserve_index=False)
    values = [column.cast(pa.string()) if pa.types.is_timestamp(column.type) else column for column in columns]
    rows = zip(*(column.to_numpy().tolist() for column in values), strict=True)
    insert_rows(db, kind, columns.column_names, rows)


def delete_batch(db: Connection, kind: Kind, entry_id: int) -> bool:
    """Delete a transaction's worth of an entry's rows. False once there are none."""
    target = TABLES[kind]
    in_entry = target.c.entry_id == entry_id
    first = db.scalar(select(func.min(target.c.position)).where(in_entry))
    if first is not None:
        db.execute(target.delete().where(in_entry, target.c.position < first + ROWS_PER_TRANSACTION))
    return first is not None


def read_table(db: Connection, kind: Kind, entry_ids: Sequence[int], with_text: bool) -> tuple[pd.DataFrame, Ints]:
    """All the rows that these entries stored, and their keys, which ascend. Without text, each note's is ""."""
    source = TABLES[kind]
    types = {"entry_id": pa.int64(), "position": pa.int64(), "whole_day": pa.bool_(), "time": pa.timestamp("us")}
    columns: dict[str, ColumnElement[Any]] = dict(source.c.items())
    if "text" in columns and not with_text:
        columns["text"] = literal("")
    if "time" in columns and db.dialect.name == "sqlite":  # it holds text, which Arrow reads faster than Python does
        columns["time"], types["time"] = cast(source.c.time, Text), pa.string()
    query = select(*columns.values()).where(source.c.entry_id.in_(entry_ids)).order_by(*source.primary_key)
    schema = pa.schema((name, types.get(name, pa.large_string())) for name in columns)
    partitions = db.execute(query.execution_options(yield_per=_ROWS_PER_READ)).partitions()
    read = (pa.record_batch(list(zip(*part, strict=True)), schema) for part in partitions)
    rows = pa.Table.from_batches((pa.record_batch(list(map(spooled, batch.columns)), schema) for batch in read), schema)
    keys = rows["entry_id"].to_numpy() * ROWS_PER_ENTRY + rows["position"].to_numpy()
    frame = rows.select(COLUMNS[kind]).to_pandas()
    if "time" in frame:
        frame["time"] = rows["time"].cast(pa.timestamp("us")).to_numpy()
    return table(COLUMNS[kind], frame), keys


def rows_by_key(db: Connection, kind: Kind, keys: Ints) -> dict[int, Row[Any]]:
    """The rows that have these keys, as far as they still exist."""
    return dict(_with_keys(db, TABLES[kind], keys, *COLUMNS[kind]))


def texts_by_key(db: Connection, keys: Ints) -> dict[int, str]:
    """The text of the notes that have these keys, as far as they still exist."""
    return {key: row[-1] for key, row in _with_keys(db, TABLES["notes"], keys, "text")}


def _with_keys(db: Connection, source: Table, keys: Ints, *columns: str) -> Iterator[tuple[int, Row[Any]]]:
    entry_ids, positions = np.divmod(keys, ROWS_PER_ENTRY)
    query = select(*source.c["position", *columns])
    for entry_id in np.unique(entry_ids).tolist():
        wanted = positions[entry_ids == entry_id].tolist()
        for start in range(0, len(wanted), ROWS_PER_TRANSACTION):
            some = source.c.position.in_(wanted[start : start + ROWS_PER_TRANSACTION])
            for row in db.execute(query.where(source.c.entry_id == entry_id, some)).all():
                yield entry_id * ROWS_PER_ENTRY + row[0], row


def patient_rows(db: Connection, patient_ids: Sequence[str]) -> dict[int, Row[Any]]:
    """By key, the rows of attributes that any import of any cohort stored under these ids."""
    patients = TABLES["patients"]
    rows = db.execute(select(patients).where(patients.c.patient_id.in_(patient_ids)))
    return {row.entry_id * ROWS_PER_ENTRY + row.position: row for row in rows}


def set_attributes(db: Connection, keys: Ints, attributes: Sequence[str]) -> None:
    """Overwrite the JSON of these rows of patients."""
    patients = TABLES["patients"]
    update = patients.update().filter_by(entry_id=bindparam("entry"), position=bindparam("at"))
    rows = [
        {"entry": key // ROWS_PER_ENTRY, "at": key % ROWS_PER_ENTRY, "attributes": line}
        for key, line in zip(keys.tolist(), attributes, strict=True)
    ]
    if rows:
        db.execute(update, rows)


def set_features(db: Connection, cohort_id: int, dictionary: Iterable[tuple[str, str, str, int]]) -> None:
    """Make these the cohort's dictionary, writing only what differs. Each is a name, kind, description and count."""
    columns = ("name", "kind", "description", "patients")
    terms = {term for term in dictionary if len(term[0]) <= _LONGEST_TERM}
    stored = set(map(tuple, db.execute(select(*features.c[columns]).filter_by(cohort_id=cohort_id))))
    if outdated := [{"term": name} for name, *_ in stored - terms]:
        db.execute(features.delete().filter_by(cohort_id=cohort_id, name=bindparam("term")), outdated)
    insert_rows(db, features.name, ("cohort_id", *columns), ((cohort_id, *term) for term in sorted(terms - stored)))


def recount_features(db: Connection, cohort_id: int, names: Sequence[str], before: Ints, after: Ints) -> bool:
    """Give the dictionary's terms their new counts. False, and nothing is written, unless it has the old ones."""
    totals = select(func.count(), func.sum(features.c.patients), func.sum(func.length(features.c.name)))
    if db.execute(totals.filter_by(cohort_id=cohort_id)).one() != (len(names), before.sum(), sum(map(len, names))):
        return False
    recounted = np.flatnonzero(before != after).tolist()
    if changed := [{"term": names[term], "patients": int(after[term])} for term in recounted]:
        db.execute(features.update().filter_by(cohort_id=cohort_id, name=bindparam("term")), changed)
    return True


def text_terms(db: Connection, cohort_id: int) -> list[str]:
    """The words and phrases of the cohort's dictionary."""
    is_text = features.c.kind.in_(("word", "phrase"))
    return list(db.scalars(select(features.c.name).where(features.c.cohort_id == cohort_id, is_text)))


def terms_with_prefix(db: Connection, version_id: int, prefix: str, limit: int) -> list[str]:
    """The most common words and phrases in which a word begins this way, in the cohort that is at this version."""
    name = features.c.name
    begins = name.startswith(prefix, autoescape=True) | name.contains(f" {prefix}", autoescape=True)
    is_text = features.c.kind.in_(("word", "phrase"))
    query = select(name).join(cohorts).where(cohorts.c.version_id == version_id, is_text, begins)
    return list(db.scalars(query.order_by(features.c.patients.desc(), name).limit(limit)))
