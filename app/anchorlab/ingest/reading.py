"""Files in, records out: the interface of this layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from anchorlab.core.errors import UserError
from anchorlab.core.records import EVENT_COLUMNS, IDS, NOTE_COLUMNS, Records, table
from anchorlab.ingest.mapping import ImportMapping, TableMapping


@dataclass(frozen=True)
class ReadOptions:
    mapping: ImportMapping | None = None
    day_first: bool | None = None


@dataclass(frozen=True)
class TableReport:
    name: str
    kind: str  # what it was taken as, in words for the user
    rows_read: int
    rows_loaded: int
    unused_columns: list[str]


@dataclass(frozen=True)
class TablePreview:
    name: str
    kind: str
    columns: list[str]
    rows: list[list[str]]
    mapping: TableMapping | None  # None for a standard format, whose roles are fixed


@dataclass(frozen=True)
class Reading:
    records: Records
    mapping: ImportMapping
    tables: list[TableReport]
    rejected: pd.DataFrame  # file, line, reason, content
    notices: list[str]


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype="str", keep_default_na=False)


def read_records(
    paths: Sequence[Path], options: ReadOptions = ReadOptions(), progress: Callable[[str], None] = lambda _: None
) -> Reading:
    parts: dict[str, list[pd.DataFrame]] = {"patients": [], "notes": [], "events": []}
    reports = []
    for path in paths:
        if not path.is_file():
            raise UserError(f"There is no file {path}. Check the path.")
        progress(f"Reading {path.name}")
        rows = read_table(path).rename(columns={"date": "time"})
        if "patient_id" not in rows:
            raise UserError(f"{path.name} has no patient_id column. Add one.")
        if "time" in rows:
            rows["time"] = pd.to_datetime(rows["time"], format="ISO8601", errors="coerce")
        kind = "notes" if "text" in rows else "events" if "code" in rows else "patients"
        parts[kind].append(rows)
        reports.append(TableReport(path.name, kind, len(rows), len(rows), []))
    joined = {kind: pd.concat(frames) if frames else pd.DataFrame() for kind, frames in parts.items()}
    records = Records(
        table((*IDS, *(name for name in joined["patients"] if name not in IDS)), joined["patients"]),
        table(NOTE_COLUMNS, joined["notes"]),
        table(EVENT_COLUMNS, joined["events"]),
    )
    return Reading(records, ImportMapping(), reports, pd.DataFrame(columns=["file", "line", "reason", "content"]), [])
