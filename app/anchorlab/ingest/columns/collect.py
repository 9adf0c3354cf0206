"""Gather what the readers find, with an account of every row, and join it into one set of records."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Ints
from anchorlab.core.prose import counted
from anchorlab.core.records.attributes import owners_of
from anchorlab.core.records.harmonising import known_spellings, respelled
from anchorlab.core.records.merge import distinct, is_in, without_retracted
from anchorlab.core.records.spool import by_batches, kept, number_column, repeated, spooled_numbers, stacked
from anchorlab.core.records.tables import (
    EVENT_COLUMNS,
    HIERARCHY_COLUMNS,
    IDS,
    NOTE_COLUMNS,
    RETRACTION_COLUMNS,
    Records,
    SourceTable,
    table,
)
from anchorlab.ingest.columns.repeats import counted_as, each_value_once
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import Rejection, Table, first_filled, look_up, on_lines
from anchorlab.ingest.values.ages import with_ages
from anchorlab.ingest.values.centuries import ShortYears
from anchorlab.ingest.values.dates import no_offsets
from anchorlab.ingest.values.ids import FOOTER_REASON, lookalikes
from anchorlab.ingest.values.onsets import precede_all_care
from anchorlab.ingest.values.stays import with_stay_dates
from anchorlab.ingest.values.time_zones import aligned, without_zones

SHOWN_CHARACTERS = 32_000  # of a rejected row: what a spreadsheet's cell holds
_SHOWN_FOOTERS = 20
# Compared for equality, so a letter with an accent must have one form in them. Text stays as it is written.
NAMING_COLUMNS = (*IDS, "note_id", "note_type", "section", "code", "parent")
NOTE_KEY = ["patient_id", "note_id", "section"]


@dataclass(frozen=True)
class TableReport:
    """What became of one table."""

    name: str
    kind: str  # what it was taken as, in words for the user
    rows_read: int
    rows_loaded: int
    unused_columns: list[str]
    skipped: list[tuple[int, str]] = field(default_factory=list)  # its titles and footers, each with its line


@dataclass
class Source:
    """A table, or the files of one format, and which of a collection's parts it gave."""

    name: str
    fingerprint: str = ""
    parts: dict[str, range] = field(default_factory=dict)


@dataclass
class Collection:
    """What has been read so far. Notes and events also have `file`, from `next_file`, and may have an `offset`."""

    day_first: bool | None = None  # the user's answer, for dates that do not show it
    data_folders: set[PurePosixPath] = field(default_factory=set)  # those that hold other records than letters
    patients: list[pd.DataFrame] = field(default_factory=list)
    notes: list[pd.DataFrame] = field(default_factory=list)
    events: list[pd.DataFrame] = field(default_factory=list)
    hierarchy: list[pd.DataFrame] = field(default_factory=list)
    retractions: list[pd.DataFrame] = field(default_factory=list)
    descriptions: list[pd.DataFrame] = field(default_factory=list)  # source, code, description
    note_details: list[pd.DataFrame] = field(default_factory=list)  # notes whose text is in another table
    expects_note_text: bool = False  # some table has the text of notes, but not their patients
    births: list["pd.Series[pd.Timestamp]"] = field(default_factory=list)  # by patient id
    short_years: ShortYears = field(default_factory=ShortYears)
    onset_files: set[int] = field(default_factory=set)  # the tables whose only dates are onsets
    sources: list[Source] = field(default_factory=list)
    reports: list[TableReport] = field(default_factory=list)
    rejected: list[tuple[str, int, str, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    files: int = 0
    patient_ids: "pd.Series[str]" = field(default_factory=lambda: pd.Series(dtype="str"))  # each once

    def next_file(self) -> int:
        """A number for the rows of one table."""
        self.files += 1
        return self.files

    @contextmanager
    def coming_from(self, name: str, fingerprint: str = "") -> Iterator[None]:
        """Remember that all that is added meanwhile has this origin."""
        lists = {"patients": self.patients, "notes": self.notes, "events": self.events, "hierarchy": self.hierarchy}
        starts = {kind: len(parts) for kind, parts in lists.items()}
        yield
        new = [part for kind in ("patients", "notes", "events") for part in lists[kind][starts[kind] :] if len(part)]
        if new:
            self._respell_ids(name, distinct(*(part[["patient_id"]] for part in new))["patient_id"].astype("str"))
        added = {kind: range(starts[kind], len(parts)) for kind, parts in lists.items()}
        self.sources.append(Source(name, fingerprint, added))

    def _respell_ids(self, name: str, new: "pd.Series[str]") -> None:
        """Write the new ids as the earlier tables do, if a spreadsheet has dropped the zeros of either."""
        known, is_known = self.patient_ids, is_in(new, self.patient_ids)
        renamed = {} if is_known.all() or known.empty else known_spellings(new, known)
        self.patient_ids = pd.concat([known, new[~is_known & ~new.isin(list(renamed))]], ignore_index=True)
        if not renamed:
            return
        for parts in (self.patients, self.notes, self.events, self.note_details, self.retractions):
            for number, part in enumerate(parts):
                if len(part):
                    parts[number] = part.assign(patient_id=respelled(part["patient_id"], renamed))
        self.births[:] = [births.rename(renamed) for births in self.births]
        written, meant = next(iter(renamed.items()))
        self.notices.append(
            f"{name}: {counted(len(renamed), 'patient id')} differed from another table's only in leading zeros, as "
            f"“{written}” does from “{meant}”, and counted as the same. If they are other people, add a prefix."
        )

    def reject(self, name: str, rejections: list[Rejection]) -> None:
        """Report rows of a file that were not loaded."""
        self.rejected += [(name, line, reason, content[:SHOWN_CHARACTERS]) for line, reason, content in rejections]

    def account(self, source: Table, kind: str, faults: "pd.Series[str]", unused: list[str]) -> None:
        """Report a table. `faults` gives, by line, the reason for each row that was not loaded."""
        cells = on_lines(source.rows, faults.index).loc[faults.index].to_numpy().tolist() if len(faults) else []
        rejections = sorted([*source.rejected, *map(Rejection, faults.index, faults, map(", ".join, cells))])
        self.reject(source.name, rejections)
        self.notices += source.notices
        footers = [
            (line, re.sub("(?:, )+", ", ", text).strip(", ")[:120])
            for line, reason, text in rejections
            if reason == FOOTER_REASON
        ]
        skipped = (source.header.titles if source.header else []) + footers[-_SHOWN_FOOTERS:]
        read = len(source.rows) + len(source.rejected)
        self.reports.append(TableReport(source.name, kind, read, len(source.rows) - len(faults), unused, skipped))

    def ids(self) -> pd.DataFrame:
        """Every pair of patient and stay so far."""
        return distinct(_joined(IDS, [*self.patients, *self.notes, *self.events]))

    def records(self, time_zones: Sequence[str]) -> tuple[Records, list[SourceTable]]:
        """Everything as one set of records, in one of these time zones, and which of its rows came from where."""
        notes, events = _traced(NOTE_COLUMNS, self.notes), _traced(EVENT_COLUMNS, self.events)
        notes = notes.assign(note_type=_in_one_case(notes["note_type"]))
        for part in self.descriptions:
            known = _sourced(part, events)
            known = known.set_index(known["source"] + ":" + known["code"])
            described = partial(_described, known["description"])
            events["description"] = by_batches(described, events["description"], events["source"], events["code"])
        links = _joined(HIERARCHY_COLUMNS, [_sourced(part, events) for part in self.hierarchy])
        retractions = _joined(RETRACTION_COLUMNS, self.retractions).drop_duplicates(ignore_index=True)
        records = Records(self._patients(), notes, events, links.drop_duplicates(ignore_index=True), retractions)
        records = self.short_years.settled(records, self.notices)
        events = self._without_old_onsets(records.events, records.notes)
        records = replace(records, events=with_stay_dates(events, records.patients, self.notices))

        # Two files may write one moment in two zones, so rows are compared by their aligned times.
        alignment = aligned(records, time_zones)
        notes, note_rows = self._counted_once(alignment.zoned.notes, NOTE_COLUMNS, "note")
        events, event_rows = self._counted_once(alignment.zoned.events, EVENT_COLUMNS, "event")
        records = without_retracted(replace(alignment.zoned, notes=self._with_unique_ids(notes, events), events=events))
        patients = with_ages(records.patients, self.births, [records.notes, records.events], self.notices)
        self.notices += alignment.notices
        self.notices += lookalikes(
            pd.concat([part["patient_id"] for part in (patients, notes, events)], ignore_index=True)
        )
        positions = {
            "patients": _positions(_joined(IDS, self.patients)),
            "notes": _final_positions(records.notes, note_rows),
            "events": _final_positions(records.events, event_rows),
            "hierarchy": _positions(links),
        }
        notes, events = (rows.drop(columns=["file", "row"]) for rows in (records.notes, records.events))
        records = without_zones(replace(records, patients=patients, notes=notes, events=events))
        return records, [self._origin(source, positions, records) for source in self.sources]

    def _without_old_onsets(self, events: pd.DataFrame, notes: pd.DataFrame) -> pd.DataFrame:
        """The events, undated where all that dates them is an onset from before the patient's other records."""
        is_onset = events["file"].isin(self.onset_files)
        if not is_onset.any():
            return events
        is_old = precede_all_care(events[is_onset], notes, events[~is_onset]).reindex(events.index, fill_value=False)
        if is_old.any():
            onsets = counted(int(is_old.sum()), "onset date")
            self.notices.append(f"{onsets} from before all of the patient's other records did not date the code.")
        return events.assign(time=events["time"].mask(is_old), whole_day=events["whole_day"] & ~is_old)

    def _origin(self, source: Source, positions: dict[str, Ints], records: Records) -> SourceTable:
        """`positions` say, for each row that was gathered, which of the final records' rows it is; -1 if none."""
        rows = {}
        for kind, parts in source.parts.items():
            starts = np.cumsum([0, *map(len, getattr(self, kind))])
            final = positions[kind][starts[parts.start] : starts[parts.stop]]
            is_given = np.zeros(final.max(initial=0) + 2, bool)  # the last is for -1
            is_given[final] = True
            rows[kind] = spooled_numbers(np.flatnonzero(is_given[:-1]))
        if len(rows["patients"]) and len(records.patients) > positions["patients"].max() + 1:  # it has further rows
            rows["patients"] = np.flatnonzero(owners_of(records.patients).isin(rows["patients"]))
        filled = {name for number in source.parts["patients"] for name in self.patients[number].columns}
        if column_names.ranked(list(filled), column_names.BIRTH) or (filled and not source.fingerprint):
            filled.add("age")
        attributes = tuple(name for name in records.attributes if name in filled)
        return SourceTable(source.name, source.fingerprint, **rows, attributes=attributes)

    def _counted_once(self, rows: pd.DataFrame, columns: tuple[str, ...], noun: str) -> tuple[pd.DataFrame, Ints]:
        """The rows without those that repeat another file's, and for every row the `row` that now stands for it."""
        survivors = counted_as(rows, columns)
        if (again := survivors != rows["row"].to_numpy()).any():
            self.notices.append(f"Counted only once: {counted(int(again.sum()), noun)} that another file also has.")
            rows = kept(rows, ~again).reset_index(drop=True)
        return rows, survivors

    def _patients(self) -> pd.DataFrame:
        attributes = dict.fromkeys(name for part in self.patients for name in part.columns if name not in IDS)
        patients = _joined((*IDS, *attributes), self.patients)
        if not patients.duplicated(list(IDS)).any():
            return patients
        return each_value_once(patients, self.notices)

    def _with_unique_ids(self, notes: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
        """The store replaces a note that has the id of another, so an id must never join two different notes.

        Only the comments on an event share an id, which is the event's.
        """
        named = notes[[*NOTE_KEY, "visit_id", "note_type", "time"]].query("note_id != ''")
        outdated = named.duplicated(keep="last")
        clashing = named[~outdated].duplicated(NOTE_KEY, keep=False)
        if clashing.any():
            clashing &= ~is_in(named["note_id"][~outdated], events["event_id"])
        if clashing.any():
            notes.loc[clashing.index[clashing], "note_id"] = ""
            self.notices.append(
                f"{clashing.sum():,} notes share an id with a note of another time, type or stay. "
                "All were kept, without their ids."
            )
        if outdated.any():
            self.notices.append(
                f"Of {counted(int(outdated.sum()), 'note')} that came twice under one id, the last copy counts."
            )
            notes = kept(notes, ~notes.index.isin(outdated.index[outdated])).reset_index(drop=True)
        return notes


def _joined(columns: tuple[str, ...], parts: list[pd.DataFrame]) -> pd.DataFrame:
    absent = [[name for name in columns if name not in part and name not in ("time", "whole_day")] for part in parts]
    whole = [
        table(columns, part.assign(**dict.fromkeys(names, repeated("", part.index))))
        for part, names in zip(parts, absent, strict=True)
    ]
    rows = stacked(*whole or [table(columns)])
    unusual = [name for name in columns if name in NAMING_COLUMNS and not rows[name].str.isascii().all()]
    return rows.assign(**{name: by_batches(lambda cells: cells.str.normalize("NFC"), rows[name]) for name in unusual})


def _traced(columns: tuple[str, ...], parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The parts joined, with each row's `file` and `offset`, and its position as `row`."""
    rows = _joined(columns, parts)
    files = [np.zeros(0, np.int32), *(np.asarray(part["file"].astype(np.int32)) for part in parts)]
    rows["file"], rows["offset"] = number_column(np.concatenate(files)), no_offsets(rows.index)
    offsets = [part["offset"] if "offset" in part else no_offsets(part.index) for part in parts]
    if any(part.notna().any() for part in offsets):
        rows["offset"] = number_column(np.concatenate(offsets, dtype=float))
    return rows.assign(row=number_column(np.arange(len(rows), dtype=np.int32)))


def _final_positions(final: pd.DataFrame, survivors: Ints) -> Ints:
    """For each row that was gathered, the position among the final ones of the `row` that stands for it, or -1."""
    positions = np.full(len(survivors), -1, np.int32)
    positions[final["row"].to_numpy()] = np.arange(len(final), dtype=np.int32)
    return positions[survivors]


def _described(
    known: "pd.Series[str]", descriptions: "pd.Series[str]", sources: "pd.Series[str]", codes: "pd.Series[str]"
) -> "pd.Series[str]":
    return first_filled(descriptions, look_up(sources + ":" + codes, known))


def _in_one_case(labels: "pd.Series[str]") -> "pd.Series[str]":
    """`Nursing` and `NURSING` are one note type, written as it most often is."""
    spellings = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index.to_series()
    if spellings.str.lower().is_unique:
        return labels
    return look_up(labels.str.lower(), spellings.set_axis(pd.Index(spellings.str.lower())))


def _sourced(codes: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """A list of codes that names no source belongs to the source whose events use most of them."""
    if "source" in codes:
        return codes
    used = distinct(events[["source", "code"]])
    users = used["source"][used["code"].isin(codes["code"])]
    return codes.assign(source=users.mode().iloc[0] if len(users) else codes["likely_source"])


def _positions(rows: pd.DataFrame) -> Ints:
    """Where each row stands once the repeated ones are dropped."""
    return rows.groupby(list(rows.columns), sort=False).ngroup().to_numpy()
