"""The log of imports: a cohort's rows, each held once, and which of them each import brought and removed.

A cohort's records are what is left when the entries are played in order. An entry names rows by their positions in the
log's tables, so a row that two files share is stored once and outlives the taking back of either.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.records.attributes import PACKED_COLUMNS, unpacked_patients
from anchorlab.core.records.columns import Texts, joined
from anchorlab.core.records.merge import distinct
from anchorlab.core.records.spool import in_arrow, kept, rows_at, spooled, spooled_numbers, text_column, texts_at
from anchorlab.core.records.tables import (
    EVENT_COLUMNS,
    HIERARCHY_COLUMNS,
    IDS,
    NOTE_COLUMNS,
    RETRACTION_COLUMNS,
    Records,
    table,
)

Kind: TypeAlias = Literal["patients", "notes", "events", "hierarchy", "retractions"]
Rows: TypeAlias = Mapping[Kind, Ints]  # positions in each of the log's tables

COLUMNS: dict[Kind, tuple[str, ...]] = {
    "patients": PACKED_COLUMNS,  # a JSON object of the values that one file gave
    "notes": NOTE_COLUMNS,
    "events": EVENT_COLUMNS,
    "hierarchy": HIERARCHY_COLUMNS,
    "retractions": RETRACTION_COLUMNS,
}
KINDS = tuple(COLUMNS)
PATIENT_KINDS: tuple[Kind, ...] = ("patients", "notes", "events")  # a row of any of them puts a patient in the cohort
_NOTES_PER_FETCH = 2_000


def all_rows(parts: Iterable[Ints]) -> Ints:
    """These lists of positions, one after the other. There may be none."""
    filled = [part for part in parts if len(part)]
    return np.asarray(filled[0], np.int64) if len(filled) == 1 else np.concatenate([np.zeros(0, np.int64), *filled])


@dataclass(frozen=True, eq=False)
class LoggedFile:
    """One table of an import, with all the rows that it held in its own order, whether they were new or not."""

    name: str
    fingerprint: str  # see `Origin`
    rows: Rows


@dataclass(frozen=True, eq=False)
class LogEntry:
    """One import. Its files' rows join the cohort, and then the `removed` ones leave it."""

    files: tuple[LoggedFile, ...]
    removed: Rows = field(default_factory=lambda: dict.fromkeys(KINDS, all_rows([])))
    only_adds: bool = False  # its files are never taken for corrections of earlier ones
    id: int | None = None  # until it is stored

    def brought(self, kind: Kind) -> Ints:
        """The rows of all its files."""
        return all_rows(file.rows[kind] for file in self.files)


class StoredTexts(NamedTuple):
    """The text of a log's first notes, which is left in the database until it is needed."""

    notes: int  # how many; their text in the log's table is ""
    fetch: Callable[[Ints], list[str]]  # by position in the table


@dataclass(frozen=True, eq=False)
class Log:
    """The entries, oldest first, and the rows that they name. A row that no entry names is as good as deleted."""

    tables: Mapping[Kind, pd.DataFrame] = field(default_factory=lambda: {kind: table(COLUMNS[kind]) for kind in KINDS})
    entries: tuple[LogEntry, ...] = ()
    stored_texts: StoredTexts | None = None  # so read a note's text only through `rows` and `texts`

    def mask(self, kind: Kind, rows: Ints) -> Bools:
        """True at these positions of the table."""
        chosen = np.zeros(len(self.tables[kind]), bool)
        chosen[rows] = True
        return chosen

    def named(self, kind: Kind) -> Bools:
        """The rows that some entry brought, whether or not a later one removed them."""
        chosen = np.zeros(len(self.tables[kind]), bool)
        for file in (file for entry in self.entries for file in entry.files):
            chosen[file.rows[kind]] = True
        return chosen

    def current(self, kind: Kind) -> Ints:
        """The rows that the cohort now has, in the order in which they were last brought."""
        return self._current[kind]

    @cached_property
    def _current(self) -> Rows:
        return {kind: self._played(kind) for kind in KINDS}

    def _played(self, kind: Kind) -> Ints:
        """From the last file back to the first: a row's last mention decides."""
        is_decided, parts = np.zeros(len(self.tables[kind]), bool), []
        for entry in reversed(self.entries):
            is_decided[entry.removed[kind]] = True
            for rows in (file.rows[kind] for file in reversed(entry.files)):
                is_open = ~is_decided[rows]
                parts.append(rows if is_open.all() else rows[is_open])
                is_decided[rows] = True
        return parts[0] if len(parts) == 1 else spooled_numbers(all_rows(reversed(parts)))

    def ids(self, wanted: Callable[[pd.DataFrame], "Bools | pd.Series[bool]"]) -> pd.DataFrame:
        """Each pair of patient and stay among the cohort's rows that are `wanted`, which is asked of whole tables."""
        tables = {kind: self.tables[kind][list(IDS)] for kind in PATIENT_KINDS}
        return distinct(
            *(kept(rows, self.mask(kind, self.current(kind)) & wanted(rows)) for kind, rows in tables.items())
        )

    def is_empty(self) -> bool:
        """Whether the cohort now has no patient at all."""
        return not any(len(self.current(kind)) for kind in PATIENT_KINDS)

    def names_any(self, patient_ids: Collection[str]) -> bool:
        """Whether some entry brought a row about one of these patients."""
        tables = ((kind, rows) for kind, rows in self.tables.items() if "patient_id" in rows)
        return any(rows.patient_id[self.named(kind)].isin(patient_ids).any() for kind, rows in tables)

    def rows(self, kind: Kind, positions: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The table's rows at these positions, numbered afresh."""
        rows = self.tables[kind] if columns is None else self.tables[kind][list(columns)]
        if self.stored_texts is None or "text" not in rows:
            return rows_at(rows, positions).reset_index(drop=True)
        some = rows_at(rows.drop(columns="text"), positions).reset_index(drop=True)
        return some.assign(text=text_column([self.texts(positions)]))[rows.columns]

    def texts(self, positions: Ints) -> Texts:
        """The text of the notes at these positions."""
        held = in_arrow(self.tables["notes"].text)
        if self.stored_texts is None or not (is_stored := positions < self.stored_texts.notes).any():
            return texts_at(held, positions)
        stored = np.split(positions[is_stored], range(_NOTES_PER_FETCH, is_stored.sum(), _NOTES_PER_FETCH))
        fetched = (spooled(pa.array(self.stored_texts.fetch(some), pa.large_string())) for some in stored)
        both = joined(texts_at(held, positions[~is_stored]), *fetched)
        return texts_at(both, np.argsort(np.argsort(is_stored, kind="stable")))

    def patients(self) -> pd.DataFrame:
        """The cohort's people and stays, with a column for each attribute."""
        return unpacked_patients(self.rows("patients", self.current("patients")))

    def records(self) -> Records:
        """What the cohort holds. Notes and events are in the order of `current`."""
        kinds: tuple[Kind, ...] = ("notes", "events", "hierarchy")
        return Records(self.patients(), *(self.rows(kind, self.current(kind)) for kind in kinds))

    def without(self, unwanted: Mapping[Kind, Bools]) -> "Log":
        """The log as if no import had ever held these rows."""

        def remaining(rows: Rows) -> Rows:
            return {kind: some[~unwanted[kind][some]] if kind in unwanted else some for kind, some in rows.items()}

        entries = (
            replace(
                entry,
                files=tuple(replace(file, rows=remaining(file.rows)) for file in entry.files),
                removed=remaining(entry.removed),
            )
            for entry in self.entries
        )
        return replace(self, entries=tuple(entries))
