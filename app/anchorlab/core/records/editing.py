"""The changes that can be made to a log of imports: add one, take one back, erase patients, remove columns."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.records.attributes import packed_patients
from anchorlab.core.records.log import (
    COLUMNS,
    PATIENT_KINDS,
    Kind,
    Log,
    LogEntry,
    LoggedFile,
    Rows,
    all_rows,
)
from anchorlab.core.records.merge import among, distinct, is_in, pair_up, retracted
from anchorlab.core.records.replacement import Effects, with_removals
from anchorlab.core.records.spool import kept, spooled_numbers, stacked
from anchorlab.core.records.tables import IDS, UNKNOWN_SOURCE, Records, SourceTable


def with_import(
    log: Log, records: Records, origins: Sequence[SourceTable] = (), only_adds: bool = False
) -> tuple[Log, Effects]:
    """The log with one more entry. Only rows that it does not hold yet are added to its tables."""
    origins = [*origins, *_origin_of_the_rest(records, origins)]
    people = [packed_patients(records.patients.iloc[origin.patients][[*IDS, *origin.attributes]]) for origin in origins]
    given: dict[Kind, pd.DataFrame] = {
        "patients": pd.concat([packed_patients(records.patients.head(0)), *people], ignore_index=True),
        "notes": records.notes,
        "events": records.events,
        "hierarchy": records.hierarchy,
        "retractions": records.retractions,
    }
    tables, positions = dict(log.tables), {}
    for kind, rows in given.items():
        tables[kind], positions[kind] = _stored_once(log, kind, rows)
    people_positions = np.split(positions["patients"], np.cumsum([len(part) for part in people]))
    files = [
        LoggedFile(
            origin.name,
            origin.fingerprint,
            {
                "patients": people_positions[number],
                "notes": positions["notes"][origin.notes],
                "events": spooled_numbers(positions["events"][origin.events]),
                "hierarchy": positions["hierarchy"][origin.hierarchy],
                "retractions": positions["retractions"] if number == 0 else all_rows([]),
            },
        )
        for number, origin in enumerate(origins)
    ]
    entry, effects = with_removals(replace(log, tables=tables), LogEntry(tuple(files), only_adds=only_adds))
    return replace(log, tables=tables, entries=(*log.entries, entry)), effects


def with_events_completed(log: Log, positions: Ints, completed: pd.DataFrame) -> Log:
    """The log as if the files that brought the events at these positions had held the completed ones instead.

    Those files can so still be corrected, read again and taken back. A stored row never changes, so these are new rows.
    """
    events, is_completed = log.tables["events"], log.mask("events", positions)
    successor = np.arange(len(events))
    successor[positions] = len(events) + np.arange(len(positions))

    def renewed(rows: Rows) -> Rows:
        return {**rows, "events": spooled_numbers(successor[rows["events"]])}

    def rewritten(entry: LogEntry) -> LogEntry:
        if not (is_completed[entry.brought("events")].any() or is_completed[entry.removed["events"]].any()):
            return entry
        files = tuple(replace(file, rows=renewed(file.rows)) for file in entry.files)
        return replace(entry, files=files, removed=renewed(entry.removed))

    tables = {**log.tables, "events": stacked(events, completed)}
    return replace(log, tables=tables, entries=tuple(map(rewritten, log.entries)))


def leaving_out(
    patient_ids: Collection[str], records: Records, origins: Sequence[SourceTable]
) -> tuple[Records, list[SourceTable]]:
    """An import's records and their origins, as if its files had not held these patients."""
    kinds: tuple[Kind, ...] = (*PATIENT_KINDS, "retractions")
    stays = {kind: ~getattr(records, kind).patient_id.isin(patient_ids).to_numpy() for kind in kinds}
    patients, notes, events, retractions = (
        kept(getattr(records, kind), stays[kind]).reset_index(drop=True) for kind in kinds
    )
    positions = {kind: np.cumsum(stays[kind]) - 1 for kind in PATIENT_KINDS}

    def narrowed(origin: SourceTable) -> SourceTable:
        rows = ((kind, getattr(origin, kind)) for kind in PATIENT_KINDS)
        patients, notes, events = (positions[kind][some[stays[kind][some]]] for kind, some in rows)
        narrow = replace(origin, patients=patients, notes=notes, events=events)
        if any(len(getattr(origin, kind)) for kind in PATIENT_KINDS) and not any(map(len, (patients, notes, events))):
            return replace(narrow, name="", fingerprint="")  # as in `_unnamed`
        return replace(narrow, name=without_ids(origin.name, patient_ids))

    return Records(patients, notes, events, records.hierarchy, retractions), list(map(narrowed, origins))


def without_import(log: Log, entry_id: int) -> Log:
    """The log as if this import had never been made. What each later one replaces is decided again."""
    position = [entry.id for entry in log.entries].index(entry_id)
    shorter = replace(log, entries=log.entries[:position])
    for later in log.entries[position + 1 :]:
        shorter = replace(log, entries=(*shorter.entries, with_removals(shorter, later)[0]))
    return shorter


def without_patients(log: Log, patient_ids: Collection[str]) -> Log:
    """The log with no trace of these patients, not even in rows that were replaced long ago."""
    notes, events, retractions = log.tables["notes"], log.tables["events"], log.tables["retractions"]
    theirs: dict[Kind, Bools] = {
        kind: rows.patient_id.isin(patient_ids).to_numpy(copy=True)
        for kind, rows in log.tables.items()
        if "patient_id" in rows
    }
    their_events = kept(events, theirs["events"])
    for id_column, rows in (("note_id", kept(notes, theirs["notes"])), ("event_id", their_events)):
        theirs["retractions"] |= (retractions.patient_id == "").to_numpy() & retracted(
            retractions, rows.assign(patient_id=""), id_column
        )
    # A note of theirs may first have come under a mistyped id.
    outdated = np.flatnonzero(log.named("notes") & ~log.mask("notes", log.current("notes")))
    their_notes = log.rows("notes", np.flatnonzero(theirs["notes"] & log.named("notes")))
    outdated = outdated[among(log.rows("notes", outdated, ["time"]), their_notes)]
    theirs["notes"][outdated[among(log.rows("notes", outdated, ["time", "text"]), their_notes)]] = True
    theirs["hierarchy"] = _links_above(log, their_events)
    if theirs["hierarchy"].any():
        theirs["hierarchy"] &= ~_links_above(
            log, kept(events[["source", "code"]], log.named("events") & ~theirs["events"])
        )

    erased = log.without(theirs)
    entries = (
        replace(
            after, files=tuple(_unnamed(*pair, patient_ids) for pair in zip(before.files, after.files, strict=True))
        )
        for before, after in zip(log.entries, erased.entries, strict=True)
    )
    return replace(log, entries=tuple(entries))


def without_columns(
    log: Log, attributes: Collection[str], sources: Collection[str], note_types: Collection[str] = ()
) -> Log:
    """The log as if no file had had these attributes, events of these sources, or notes of these types."""

    def narrowed(line: str) -> str:
        values = json.loads(line)
        if values.keys().isdisjoint(attributes):
            return line
        return json.dumps(
            {name: value for name, value in values.items() if name not in attributes}, separators=(",", ":")
        )

    patients = log.tables["patients"]
    tables = {**log.tables, "patients": patients.assign(attributes=patients.attributes.map(narrowed).astype("str"))}
    kinds: tuple[Kind, ...] = ("events", "hierarchy")
    unwanted = {kind: tables[kind].source.isin(sources).to_numpy() for kind in kinds}
    unwanted["notes"] = tables["notes"].note_type.isin(note_types).to_numpy()
    return replace(log, tables=tables).without(unwanted)


def _origin_of_the_rest(records: Records, origins: Sequence[SourceTable]) -> list[SourceTable]:
    """A nameless origin for whatever the given ones do not account for."""
    patients, notes, events, hierarchy = (
        _left_out(len(getattr(records, kind)), [getattr(origin, kind) for origin in origins])
        for kind in (*PATIENT_KINDS, "hierarchy")
    )
    attributes = [name for name in records.attributes if not any(name in origin.attributes for origin in origins)]
    described = np.flatnonzero((records.patients[attributes] != "").any(axis=1))
    rest = SourceTable("", "", np.union1d(patients, described), notes, events, hierarchy, tuple(attributes))
    is_needed = not origins or any(map(len, (rest.patients, notes, events, hierarchy)))
    return [rest] if is_needed else []


def _left_out(count: int, parts: list[Ints]) -> Ints:
    is_left_out = np.ones(count, bool)
    for part in parts:
        is_left_out[part] = False
    return np.flatnonzero(is_left_out)


def _stored_once(log: Log, kind: Kind, rows: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """The log's table with the rows that it lacks, and the position in it of each of the rows."""
    table, known = log.tables[kind], log.named(kind)
    if table.empty:
        return rows.reset_index(drop=True), spooled_numbers(np.arange(len(rows)))
    if rows.empty:
        return table, all_rows([])
    if "patient_id" in table:
        known &= is_in(table.patient_id, rows.patient_id)
    is_current = log.mask(kind, log.current(kind))  # of two equal rows, the current one is meant
    candidates = all_rows([np.flatnonzero(known & is_current), np.flatnonzero(known & ~is_current)])
    in_candidates, in_rows = pair_up(log.rows(kind, candidates), rows, COLUMNS[kind])
    positions = np.full(len(rows), -1)
    positions[in_rows] = candidates[in_candidates]
    is_new = positions < 0
    positions[is_new] = len(table) + np.arange(is_new.sum())
    return stacked(table, kept(rows, is_new)), spooled_numbers(positions)


def _links_above(log: Log, events: pd.DataFrame) -> Bools:
    """The links of the hierarchy that lead up from these events' codes, at any height, and their descriptions."""
    links = log.tables["hierarchy"][["source", "code", "parent"]].apply(lambda column: column.str.lower())
    codes = distinct(events[["source", "code"]]).apply(lambda column: column.str.lower())
    reached = np.zeros(len(links), bool)
    describes = log.tables["hierarchy"].source.str.startswith(UNKNOWN_SOURCE) & links.code.isin(codes.code)
    while (step := among(links[["source", "code"]], codes) & ~reached).any():
        reached |= step
        codes = links.loc[step, ["source", "parent"]].rename(columns={"parent": "code"})
    return np.array(reached | describes)


def _unnamed(before: LoggedFile, after: LoggedFile, patient_ids: Collection[str]) -> LoggedFile:
    """A file may be named after a patient: by their id or, if it held nobody else, in any way at all."""
    had_rows, has_rows = (any(len(file.rows[kind]) for kind in PATIENT_KINDS) for file in (before, after))
    if had_rows and not has_rows:
        return replace(after, name="", fingerprint="")
    return replace(after, name=without_ids(after.name, patient_ids))


def without_ids(name: str, patient_ids: Collection[str]) -> str:
    """A name, such as a file's, with these patients' ids taken out of it."""
    for patient_id in patient_ids:
        name = re.sub(rf"(?<!\d){re.escape(patient_id)}(?!\d)", "", name)
    return name
