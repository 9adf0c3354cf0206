"""Records that are sent as JSON to be scored.

They are read by the rules of an import, but value by value: the data frames of an import would cost several times as
much as scoring one record does.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, StrictFloat, StrictInt

from anchorlab.core.errors import UserError
from anchorlab.core.index.events import key_of
from anchorlab.core.index.icd import full_code
from anchorlab.core.records.columns import Columns
from anchorlab.core.records.ordering import Tables
from anchorlab.core.records.tables import EVENT_COLUMNS, HIERARCHY_COLUMNS, IDS, NOTE_COLUMNS
from anchorlab.ingest.source.column_names import as_attribute, normalise, source_name
from anchorlab.ingest.source.markup import visible_text
from anchorlab.ingest.values.dates import are_dates
from anchorlab.ingest.values.numbers import lone_number
from anchorlab.ingest.values.time_zones import shifts_to_zone
from anchorlab.ingest.values.zone_syntax import ISO_TIME, ISO_ZONE
from anchorlab.web.api.schemas import Body, Name, PatientId, Text

MAX_ATTRIBUTES = 1000  # distinct names in one request
_MAX_CELLS = 11_000_000  # in the table of attributes; enough for the most records, each with the most names
_MOMENT = re.compile(f"{ISO_TIME}{ISO_ZONE}?")


def _date_or_moment(written: object) -> date:
    """pydantic would take 20240131 for seconds since 1970, and could not tell a date from its midnight."""
    if isinstance(written, str) and re.match(r"\d{4}-", written):
        with suppress(ValueError):
            return date.fromisoformat(written) if len(written) == 10 else datetime.fromisoformat(written.upper())
    raise ValueError("write it as in 2024-01-31 or 2024-01-31T14:30")


def _scalar(value: object) -> object:
    """Left to pydantic, the error would name a branch of the union and not the field."""
    if isinstance(value, bool | list | dict):
        raise ValueError("give text or a number")
    return value


def _scalars(given: object) -> list[object]:
    return list(map(_scalar, given if isinstance(given, list) else [given]))


Time = Annotated[datetime | date, BeforeValidator(_date_or_moment)] | None
Value = Annotated[Text | StrictInt | StrictFloat | None, BeforeValidator(_scalar)]
Values = Annotated[list[Value], BeforeValidator(_scalars, json_schema_input_type=Value | list[Value])]
_TIME = "ISO 8601. A date alone is the whole day. A time with a zone is converted to the cohort's time zone."


class NewNote(Body):
    """A note, or one section of it."""

    text: Text
    note_type: Name = ""
    section: Name = ""
    time: Time = Field(None, description=_TIME)


class NewEvent(Body):
    """A diagnosis, a drug, a result or anything else that has a code."""

    source: Name
    code: Name
    description: Text = ""
    value: Value = None
    unit: Name = ""
    flag: Name = Field("", description="Such as H or L.")
    time: Time = Field(None, description=_TIME)


class NewRecord(Body):
    """One patient's record, or one stay's."""

    patient_id: PatientId
    visit_id: Name = ""
    attributes: dict[Name, Values] = Field(
        {}, description="Such as age and sex, named as in the cohort. Several values go in a list."
    )
    notes: list[NewNote] = Field([])
    events: list[NewEvent] = Field([])


def records_from(given: list[NewRecord], sources: Sequence[str] = (), time_zones: Sequence[str] = ()) -> Tables:
    """The records as an import into a cohort with these `time_zones` would store them.

    A source is renamed as an import would rename it, unless it is one of the model's `sources` as it stands.
    """
    (patient_id, _), times = Counter((record.patient_id, record.visit_id) for record in given).most_common(1)[0]
    if times > 1:
        raise UserError(f"“{patient_id}” is given twice. Join the two records, or give each its own visit_id.")
    written = {event.source for record in given for event in record.events}
    named = {source: source if key_of(source) in sources else source_name(source) for source in written}
    patients, notes, events = [], list[dict[str, Any]](), list[dict[str, Any]]()
    for record in given:
        ids = {"patient_id": record.patient_id, "visit_id": record.visit_id}
        patients += [values | ids for values in _attribute_rows(record)]
        notes += _with_whole_days([_note(note) | ids for note in record.notes])
        events += _with_whole_days([_event(event, named[event.source]) | ids for event in record.events])
    names = tuple(dict.fromkeys([*IDS, *sorted({name for patient in patients for name in patient if name})]))
    if len(names) > MAX_ATTRIBUTES + len(IDS):
        raise UserError(f"These records have more than {MAX_ATTRIBUTES:,} attributes. Send measurements as events.")
    if len(names) * len(patients) > _MAX_CELLS:
        raise UserError("These records have too many values of attributes. Send measurements as events.")
    _put_on_one_clock(patients, [*notes, *events], time_zones)
    return Tables(
        {name: [patient.get(name, "") for patient in patients] for name in names},
        _columns(NOTE_COLUMNS, notes),
        _columns(EVENT_COLUMNS, events),
        _columns(HIERARCHY_COLUMNS, []),
    )


def _attribute_rows(record: NewRecord) -> list[dict[str, str]]:
    """As in `Records`, an attribute's further values are on further rows."""
    distinct: dict[str, dict[str, None]] = {}
    for name, values in record.attributes.items():
        distinct.setdefault(as_attribute(normalise(name)), {}).update(dict.fromkeys(filter(None, map(_text, values))))
    rows = [dict.fromkeys(distinct, "")]
    for name, texts in distinct.items():
        rows += [{} for _ in range(len(texts) - len(rows))]
        for row, text in zip(rows, texts, strict=False):
            row[name] = text
    return rows


def _note(note: NewNote) -> dict[str, Any]:
    labels = {"note_type": _label(note.note_type), "section": _label(note.section)}
    return labels | {"text": visible_text(note.text), "time": note.time}


def _event(event: NewEvent, source: str) -> dict[str, Any]:
    labels = {name: _label(getattr(event, name)) for name in ("description", "unit", "flag")}
    code = full_code(source, _label(event.code))
    return labels | {"source": source, "code": code, "value": _text(event.value), "time": event.time}


def _label(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _text(value: str | float | None) -> str:
    if isinstance(value, str):
        return lone_number(value.strip())
    return "" if value is None else str(value).removesuffix(".0")


def _columns(names: tuple[str, ...], rows: list[dict[str, Any]]) -> Columns:
    types = {"time": "datetime64[s]", "whole_day": "bool"}
    columns = {name: [row.get(name, "") for row in rows] for name in names}
    return {name: np.array(column, types[name]) if name in types else column for name, column in columns.items()}


def _with_whole_days(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One record's notes, or its events, are judged as an import judges a column."""
    moments = [row["time"] for row in rows if isinstance(row["time"], datetime)]
    clocks = np.array([moment.replace(tzinfo=None) for moment in moments], "datetime64[s]")
    all_dates = are_dates(clocks, any(moment.tzinfo for moment in moments))
    for row in rows:
        if all_dates and isinstance(row["time"], datetime):
            row["time"] = row["time"].date()
        row["whole_day"] = type(row["time"]) is date
    return rows


def _put_on_one_clock(patients: list[dict[str, str]], rows: list[dict[str, Any]], time_zones: Sequence[str]) -> None:
    """Rewrite the rows' times, and the attributes that hold a time, without their zones."""
    timed = [row for row in rows if isinstance(row["time"], datetime)]
    moments, cells = [row["time"] for row in timed], []
    for patient in patients:
        for name, value in patient.items():
            if _MOMENT.fullmatch(value) and name not in IDS:
                with suppress(ValueError):  # 31 February is text, as in an import
                    moments.append(datetime.fromisoformat(value))
                    cells.append((patient, name))
    clocks = np.array([moment.replace(tzinfo=None) for moment in moments], "datetime64[s]")
    offsets = np.array([moment.utcoffset().total_seconds() if moment.tzinfo else math.nan for moment in moments])
    clocks += shifts_to_zone(clocks.astype(np.int64), offsets, time_zones)[0].astype("timedelta64[s]")
    for row, clock in zip(timed, clocks, strict=False):
        row["time"] = clock
    for (patient, name), clock, offset in zip(cells, clocks[len(timed) :], offsets[len(timed) :], strict=True):
        patient[name] = str(clock).removesuffix("T00:00:00") if math.isnan(offset) else str(clock)
