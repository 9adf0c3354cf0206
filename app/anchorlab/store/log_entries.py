"""The entries of each cohort's log of imports.

An entry names rows by *runs*: the entry that stored them, the first one's position there, and how many follow in order.
It belongs to no cohort until its import is published, nor once its cohort is deleted; its rows are then cleared away in
short transactions, as are those that no entry names any more.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import JSON, Boolean, Column, Connection, ForeignKey, Integer, Table, Text, func, select

from anchorlab.core.arrays import Ints, starts_of
from anchorlab.core.records.log import KINDS, Kind, Log, LogEntry, LoggedFile, Rows, all_rows
from anchorlab.core.records.spool import slices, spooled_numbers, stacked
from anchorlab.store.engine.database import created_column, id_column, insert_rows, metadata, now
from anchorlab.store.records import ROWS_PER_ENTRY, ROWS_PER_TRANSACTION, TABLES, entry_column, read_table

log_entries = Table(
    "log_entries",
    metadata,
    id_column(),
    Column("cohort_id", Integer, ForeignKey("cohorts.id", ondelete="SET NULL"), index=True),
    Column("draft_id", Integer, ForeignKey("versions.id", ondelete="SET NULL")),  # the version that is being written
    Column("author", Text, nullable=False),
    Column("only_adds", Boolean, nullable=False, default=False),
    Column("taken_back", Boolean, nullable=False, default=False),  # it then only holds rows that others name
    Column("files", JSON, nullable=False),  # the name, fingerprint and runs of each
    Column("removed", JSON, nullable=False),  # runs
    Column("summary", JSON, nullable=False),  # names and counts, so that a list of imports need not read the runs
    created_column(),
    sqlite_autoincrement=True,
)

discarded_runs = Table(
    "discarded_runs",
    metadata,
    entry_column(),
    Column("kind", Text, primary_key=True),
    Column("first", Integer, primary_key=True, autoincrement=False),
    Column("count", Integer, nullable=False),
)


@dataclass(frozen=True, eq=False)
class StoredLog:
    """A cohort's log as it was read."""

    log: Log = field(default_factory=Log)
    keys: Mapping[Kind, Ints] = field(default_factory=lambda: dict.fromkeys(KINDS, all_rows([])))  # of its tables' rows
    numbers: Mapping[int | None, int] = field(default_factory=dict)  # by entry id; see `EntrySummary.number`


@dataclass(frozen=True)
class EntrySummary:
    """An import, as it is listed."""

    id: int
    number: int  # counts from 1 within the cohort, and stays when another import is taken back
    created_at: datetime
    author: str
    taken_back: bool
    files: list[str]
    counts: dict[str, int]  # the rows of each kind that its files held


def read_log(
    db: Connection,
    cohort_id: int,
    with_text: bool = True,
    known: Mapping[Kind, tuple[pd.DataFrame, Ints]] | None = None,
) -> StoredLog:
    """The whole log. Read it within one snapshot.

    `known` gives the rows that the log had at some time, with their keys, so that only later entries' rows are read.
    """
    stored = db.execute(select(log_entries).filter_by(cohort_id=cohort_id).order_by(log_entries.c.id)).all()
    newest = max(int(keys.max(initial=0)) for _, keys in known.values()) // ROWS_PER_ENTRY if known else 0
    tables, keys = {}, {}
    for kind in KINDS:
        tables[kind], keys[kind] = read_table(db, kind, [row.id for row in stored if row.id > newest], with_text)
        if known:
            tables[kind] = stacked(known[kind][0], tables[kind])
            keys[kind] = spooled_numbers(all_rows([known[kind][1], keys[kind]]))

    def rows_of(runs: dict[str, list[list[int]]]) -> Rows:
        return {kind: spooled_numbers(keys[kind].searchsorted(keys_of(runs.get(kind, [])))) for kind in KINDS}

    entries = [
        LogEntry(
            tuple(LoggedFile(file["name"], file["fingerprint"], rows_of(file["rows"])) for file in row.files),
            rows_of(row.removed),
            row.only_adds,
            row.id,
        )
        for row in stored
        if not row.taken_back
    ]
    return StoredLog(Log(tables, tuple(entries)), keys, {row.id: number for number, row in enumerate(stored, 1)})


def list_entries(db: Connection, cohort_id: int) -> list[EntrySummary]:
    """A cohort's imports, oldest first."""
    columns = log_entries.c["id", "created_at", "author", "taken_back", "summary"]
    rows = db.execute(select(*columns).filter_by(cohort_id=cohort_id).order_by(log_entries.c.id))
    return [
        EntrySummary(row.id, number, row.created_at, row.author, row.taken_back, **row.summary)
        for number, row in enumerate(rows, 1)
    ]


def count_entries(db: Connection, cohort_id: int) -> int:
    """How many imports the cohort has had, with those that were taken back."""
    return db.execute(select(func.count()).select_from(log_entries).filter_by(cohort_id=cohort_id)).scalar_one()


def start_entry(db: Connection, version_id: int, author: str) -> int:
    """An id under which an import can store rows. They last as long as the version, unless the entry is saved."""
    added = log_entries.insert().values(draft_id=version_id, author=author, files=[], removed={}, summary={})
    return int(db.execute(added.returning(log_entries.c.id)).scalar_one())


def save_log(
    db: Connection, cohort_id: int, before: Log, after: Log, keys: Mapping[Kind, Ints], new_id: int | None
) -> None:
    """Write the entries that differ, and mark the rows that no entry names any more for deletion."""
    for entry in after.entries:
        if entry not in before.entries:
            values = _values_of(entry, keys)
            if entry.id is None:
                values |= {"cohort_id": cohort_id, "draft_id": None, "created_at": now()}
            db.execute(log_entries.update().filter_by(id=entry.id or new_id).values(values))
    for entry_id in {entry.id for entry in before.entries} - {entry.id for entry in after.entries}:
        summary: dict[str, Any] = {"files": [], "counts": {}}  # a file's name may be why it was taken back
        emptied = {"taken_back": True, "files": [], "removed": {}, "summary": summary}
        db.execute(log_entries.update().filter_by(id=entry_id).values(emptied))
    for kind in KINDS:
        was_named = before.named(kind)
        discarded = keys[kind][np.flatnonzero(was_named & ~after.named(kind)[: len(was_named)])]
        runs = (run for part in _in_batches(discarded) for run in runs_of(part))
        insert_rows(db, discarded_runs.name, ("kind", "entry_id", "first", "count"), ((kind, *run) for run in runs))


def delete_discarded(db: Connection) -> bool:
    """Delete a transaction's worth of the rows that no entry names. False once there are none."""
    runs = db.execute(select(discarded_runs).limit(ROWS_PER_TRANSACTION // 20)).all()
    deleted = 0
    for entry_id, kind, first, count in runs:
        target = TABLES[kind]
        in_run = target.c.position.between(first, first + count - 1)
        db.execute(target.delete().where(target.c.entry_id == entry_id, in_run))
        db.execute(discarded_runs.delete().filter_by(entry_id=entry_id, kind=kind, first=first))
        if (deleted := deleted + count) >= ROWS_PER_TRANSACTION:
            break
    return bool(runs)


def abandoned_entries(db: Connection) -> list[int]:
    """The log entries of failed imports and of deleted cohorts."""
    return list(db.scalars(select(log_entries.c.id).filter_by(cohort_id=None, draft_id=None)))


def delete_entry(db: Connection, entry_id: int) -> None:
    """Delete a log entry and its rows."""
    db.execute(log_entries.delete().filter_by(id=entry_id))


def _values_of(entry: LogEntry, keys: Mapping[Kind, Ints]) -> dict[str, Any]:
    def runs(rows: Rows) -> dict[str, list[list[int]]]:
        return {kind: runs_of(keys[kind][positions]) for kind, positions in rows.items() if len(positions)}

    return {
        "only_adds": entry.only_adds,
        "files": [
            {"name": file.name, "fingerprint": file.fingerprint, "rows": runs(file.rows)} for file in entry.files
        ],
        "removed": runs(entry.removed),
        "summary": {
            "files": [file.name for file in entry.files if file.name],
            "counts": {kind: len(entry.brought(kind)) for kind in KINDS},
        },
    }


def _in_batches(keys: Ints) -> list[Ints]:
    return [keys[start : start + ROWS_PER_TRANSACTION] for start in range(0, len(keys), ROWS_PER_TRANSACTION)]


def runs_of(keys: Ints) -> list[list[int]]:
    """The keys as runs."""
    is_first = np.ones(len(keys), bool)
    for batch in slices(len(keys), keys.nbytes):
        is_first[1:][batch] = keys[1:][batch] != keys[:-1][batch] + 1
    firsts = np.flatnonzero(is_first)
    runs: list[list[int]] = np.column_stack(
        [*np.divmod(keys[firsts], ROWS_PER_ENTRY), np.diff(firsts, append=len(keys))]
    ).tolist()
    return runs


def keys_of(runs: list[list[int]] | Ints) -> Ints:
    """The reverse of `runs_of`."""
    entry_ids, firsts, counts = np.array(runs, np.int64).reshape(-1, 3).T
    starts = starts_of(counts)
    steps = np.ones(starts[-1], np.int64)  # from each key to the next
    steps[starts[:-1]] = np.diff(entry_ids * ROWS_PER_ENTRY + firsts - starts[:-1], prepend=1) + 1
    return steps.cumsum(out=steps)
