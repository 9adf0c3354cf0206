"""Read patients' records back from a cohort: one to be shown, a part at a time, or a few to be scored."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import groupby

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Ints
from anchorlab.core.errors import NotFoundError
from anchorlab.core.index.events import key_of
from anchorlab.core.index.index import Index
from anchorlab.core.ranking.highlights import Highlight, Highlights, Segment, marked_note
from anchorlab.core.records.tables import EVENT_COLUMNS, IDS, NOTE_COLUMNS, Records, table
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.record_layout import RecordLayout, events_of_row, lay_out, notes_of_row
from anchorlab.services.cohorts.result_charts import Chart, draw_chart
from anchorlab.services.cohorts.stored_rows import rows_at, stored_attributes
from anchorlab.store.cohorts import Cohort

_MOST_PARTS_AT_ONCE = 7  # a record with more opens with one
_VALUES_PER_PAGE = 100
_STORED_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d)?")


@dataclass(frozen=True)
class Note:
    """A note, or a piece of a very long one, cut at its marks."""

    time: datetime | None
    note_type: str
    section: str
    visit_id: str
    segments: list[Segment]
    is_continued: bool


@dataclass(frozen=True)
class Event:
    """A code, a drug or a result."""

    time: datetime | None
    source: str
    code: str
    description: str
    value: str  # with its unit
    flag: str  # as the laboratory gave it, such as "H"
    highlight: Highlight | None
    other_codes: tuple[str, ...] = ()  # for the same thing in other code systems, each with its source


@dataclass(frozen=True)
class Day:
    """The notes and events of one date."""

    date: date | None  # None for all that is undated
    number: int | None  # 1 for the day of the first record
    entries: list[Note | list[Event]]  # events in a row share an entry


@dataclass(frozen=True)
class Part:
    """A stretch of the timeline, or some of the charts that follow it."""

    number: int
    days: list[Day]
    charts: list[Chart]


@dataclass(frozen=True)
class PatientRecord:
    """One patient's record. A long one holds only the part with its most telling mark, and says where the rest are."""

    key: str
    patient_id: str
    visit_id: str
    attributes: list[tuple[str, Segment]]
    parts: list[Part]
    layout: RecordLayout
    marked_parts: dict[Highlight, list[int]]


@dataclass(frozen=True)
class ChartValues:
    """A page of the values behind a chart."""

    chart: int
    events: list[Event]
    next_page: int | None


def patient_key(cohort: Cohort, row: int) -> str:
    """Names a patient in a URL without their id. Rows shift at an import, so it also names the version."""
    return f"{cohort.version}-{row}"


def row_of_key(cohort: Cohort, key: str) -> int:
    """The row that a key names, unless the records have changed since it was made."""
    version, _, row = key.partition("-")
    if version != str(cohort.version) or not (row.isdecimal() and len(row) < 12 and int(row) < cohort.counts["rows"]):
        raise NotFoundError("The cohort's records have changed since this patient was listed. Reload the page.")
    return int(row)


def attributes_of(workspace: Workspace, cohort: Cohort, index: Index, rows: Sequence[int]) -> dict[int, dict[str, str]]:
    """The attributes of these rows, as people read them. Of one that has several values, all are given."""
    stored = stored_attributes(workspace, cohort, [index.patient_ids[row] for row in rows])
    values_of: dict[int, dict[str, dict[str, None]]] = {row: {} for row in rows}
    for row in rows:
        for patient_id, visit_id, values in stored:
            if patient_id == index.patient_ids[row] and (
                index.unit == "patient" or visit_id in ("", index.visit_ids[row])
            ):
                for name, value in values.items():
                    if value:
                        values_of[row].setdefault(name, {})[_readable(value)] = None
    return {row: {name: ", ".join(values) for name, values in named.items()} for row, named in values_of.items()}


def _readable(value: str) -> str:
    """Dates are stored in ISO 8601."""
    if _STORED_TIME.fullmatch(value):
        with suppress(ValueError):
            time = datetime.fromisoformat(value)
            day = f"{time.day} {time:%b %Y}"
            return f"{day} {time:%H:%M}" if "T" in value else day
    return value


def read_record(workspace: Workspace, cohort: Cohort, index: Index, row: int, highlights: Highlights) -> PatientRecord:
    """A row's record, marked: all of it if it is short."""
    layout, events = lay_out(index, row), index.events
    marked_parts, shown = layout.marked_parts(highlights), range(layout.parts)
    if layout.parts > _MOST_PARTS_AT_ONCE:
        telling = highlights.most_telling()
        telling_parts = marked_parts.get(telling.highlight) if telling else None  # none if it is an attribute
        first = (telling_parts or min(marked_parts.values(), default=[0]))[0]
        shown = range(first, first + 1)

    of_attributes = [mentions.between(events.event_count, len(events.code)) for mentions in highlights.in_events]
    marked = {
        events.source_of(events.code[position]): highlight
        for position, highlight in highlights.of_events(np.concatenate([np.zeros(0, int), *of_attributes])).items()
    }
    values = attributes_of(workspace, cohort, index, [row])[row]
    attributes = [(name, Segment(value, marked.get(key_of(name)))) for name, value in values.items()]
    parts = _read_parts(workspace, cohort, index, layout, shown, highlights)
    return PatientRecord(patient_key(cohort, row), *index.ids_of(row), attributes, parts, layout, marked_parts)


def read_part(workspace: Workspace, cohort: Cohort, index: Index, row: int, highlights: Highlights, part: int) -> Part:
    """One part of a row's record, marked."""
    return _read_parts(workspace, cohort, index, lay_out(index, row), range(part, part + 1), highlights)[0]


def read_chart_values(
    workspace: Workspace, cohort: Cohort, index: Index, row: int, highlights: Highlights, chart: int, page: int
) -> ChartValues:
    """A page of the values behind one of a row's charts, in order of time."""
    layout = lay_out(index, row)
    positions = _by_time(index, layout.events.start + np.flatnonzero(layout.event_chart == chart))
    start, stop = page * _VALUES_PER_PAGE, (page + 1) * _VALUES_PER_PAGE
    events = read_events(workspace, cohort, index, positions[start:stop], highlights)
    in_order = [events[position] for position in positions[start:stop].tolist()]
    return ChartValues(chart, in_order, page + 1 if stop < len(positions) else None)


def read_events(
    workspace: Workspace, cohort: Cohort, index: Index, positions: Ints, highlights: Highlights
) -> dict[int, Event]:
    """The events at these positions, marked, by position."""
    marked, events = highlights.of_events(positions), index.events
    return {
        event.position: Event(
            event.time,
            event.source,
            event.code,
            event.description or events.descriptions[events.code[event.position]],
            f"{event.value} {event.unit}".strip(),
            event.flag,
            marked.get(event.position),
        )
        for event in rows_at(workspace, cohort, "events", positions.tolist())
    }


def _read_parts(
    workspace: Workspace, cohort: Cohort, index: Index, layout: RecordLayout, parts: range, highlights: Highlights
) -> list[Part]:
    timelines: dict[int, list[Note | Event]] = {part: [] for part in parts}
    pieces = layout.pieces_in(parts)
    stored = rows_at(workspace, cohort, "notes", np.unique(layout.piece_note[pieces]).tolist())
    notes = {note.position: note for note in stored}
    for piece in pieces.tolist():
        if note := notes.get(layout.piece_note[piece]):
            tokens = range(*layout.piece_start[piece : piece + 2].tolist())
            segments = marked_note(index, note.position, note.text, highlights, tokens)
            is_continued = tokens.start > index.stream.note_start[note.position]
            shown = Note(note.time, note.note_type, note.section, note.visit_id, segments, bool(is_continued))
            timelines[layout.piece_part[piece]].append(shown)
    positions = layout.events_in(parts)
    chart_of = layout.event_chart[positions - layout.events.start]
    for position, event in read_events(workspace, cohort, index, positions[chart_of < 0], highlights).items():
        timelines[layout.event_part[position - layout.events.start]].append(event)

    charts: dict[int, list[Chart]] = {part: [] for part in parts}
    for number in np.unique(chart_of[chart_of >= 0]).tolist():
        charted = _by_time(index, positions[chart_of == number])
        part = layout.event_part[charted[0] - layout.events.start]
        charts[part].append(draw_chart(index.events, number, charted, highlights))
    first_day = layout.first_time.astype("datetime64[D]").item()
    return [Part(part, _days(timelines[part], first_day), charts[part]) for part in parts]


def _by_time(index: Index, events: Ints) -> Ints:
    return events[index.events.time[events].argsort(kind="stable")]


def _days(timeline: list[Note | Event], first: date | None) -> list[Day]:
    timeline = sorted(timeline, key=lambda entry: entry.time or datetime.max)
    days: list[Day] = []
    for day, entries in groupby(timeline, key=lambda entry: entry.time.date() if entry.time else None):
        grouped: list[Note | list[Event]] = []
        for entry in entries:
            if isinstance(entry, Note):
                grouped.append(entry)
            elif grouped and isinstance(grouped[-1], list):
                grouped[-1].append(entry)
            else:
                grouped.append([entry])
        shown = [_join_codes(entry) if isinstance(entry, list) else entry for entry in grouped]
        days.append(Day(day, (day - first).days + 1 if day and first else None, shown))
    return days


def _join_codes(events: list[Event]) -> list[Event]:
    """Show on one line what is coded in several systems, as a drug by its name and its product number.

    An event with a value, a flag or a mark keeps a line of its own.
    """
    lines: list[Event] = []
    line_of: dict[tuple[datetime | None, str], int] = {}
    for event in events:
        line = line_of.setdefault((event.time, (event.description or event.code).casefold()), len(lines))
        is_only_a_code = event.description and not (event.value or event.flag or event.highlight)
        if line < len(lines) and is_only_a_code and lines[line].source != event.source:
            codes = dict.fromkeys((*lines[line].other_codes, f"{event.source}:{event.code}"))
            lines[line] = replace(lines[line], other_codes=tuple(codes))
        else:
            lines.append(event)
    return lines


def records_of_rows(workspace: Workspace, cohort: Cohort, index: Index, rows: Sequence[int]) -> Records:
    """The whole records of a few rows, so that they can be scored as new ones are."""
    ids = set(map(index.ids_of, rows))
    notes = [note for row in rows for note in rows_at(workspace, cohort, "notes", notes_of_row(index, row))]
    events = [event for row in rows for event in rows_at(workspace, cohort, "events", events_of_row(index, row))]
    names, codes = index.events.descriptions, index.events.code  # which may come from another import than the event
    events = [
        event if event.description else event._replace(description=names[codes[event.position]]) for event in events
    ]
    stored = stored_attributes(workspace, cohort, [patient_id for patient_id, _ in ids])
    people = [
        (patient_id, visit_id, values)
        for patient_id, visit_id, values in stored
        if index.unit == "patient" or not visit_id or (patient_id, visit_id) in ids
    ]
    people += [(*key, {}) for key in ids - {person[:2] for person in people}]
    patients = pd.DataFrame([values | dict(zip(IDS, key, strict=True)) for *key, values in people])
    return Records(
        table((*IDS, *patients.columns.difference(list(IDS))), patients),
        table(NOTE_COLUMNS, pd.DataFrame(notes)),
        table(EVENT_COLUMNS, pd.DataFrame(events)),
    )
