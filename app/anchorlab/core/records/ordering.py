"""Put records in the one order that the index is built in."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from anchorlab.core.arrays import Ints
from anchorlab.core.records.columns import (
    Columns,
    Texts,
    columns_of,
    each_of,
    frame_of,
    joined,
    numbered,
    numbered_pairs,
    sorted_by,
    taken,
)
from anchorlab.core.records.tables import HIERARCHY_COLUMNS, IDS, Records, Unit

_NOTE_ORDER = ["time", "note_type", "note_id", "visit_id", "written", "text", "whole_day"]
EVENT_ORDER = ["time", "source", "code", "visit_id", "value", "description", "unit", "flag", "event_id", "whole_day"]


class Tables(NamedTuple):
    """What `Records` holds, without the data frames."""

    patients: Columns
    notes: Columns
    events: Columns
    hierarchy: Columns

    @classmethod
    def of(cls, records: "Records | Self") -> Self:
        """The tables of these records."""
        if not isinstance(records, Records):
            return records
        return cls(*map(columns_of, (records.patients, records.notes, records.events, records.hierarchy)))

    @property
    def attributes(self) -> list[str]:
        """The names of the patients' attributes, sorted."""
        return sorted(self.patients.keys() - IDS)

    def records(self) -> Records:
        """The same as data frames."""
        return Records(*map(frame_of, self))


@dataclass(frozen=True)
class OrderedRecords:
    """Records whose order no longer depends on the order of the files they came from.

    A *row* is one ranked patient or stay. Notes and events are sorted by row and then by time. Only the sections
    of one note stay in the order in which they were written.
    """

    unit: Unit
    tables: Tables
    patient_ids: Texts  # [row] sorted
    visit_ids: Texts  # [row] "" when patients are ranked
    person: Ints  # [row] the position of its patient_id among the distinct ones
    note_row: Ints
    event_row: Ints
    note_order: Ints  # [note] its position in the records as they were given
    event_order: Ints

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.person)


def _written_order(notes: Columns) -> Ints:
    """A sort key that keeps the sections of a note in the order given. It is 0 for a note that is not in sections."""
    has_section = np.fromiter(map(bool, each_of(notes["section"])), bool)
    return np.where(has_section, np.arange(1, len(has_section) + 1), 0)


class RowAssignment(NamedTuple):
    """A cohort's rows, and the row of each note and event in the order in which they were given."""

    unit: Unit
    patient_ids: Texts  # [row] sorted
    visit_ids: Texts  # [row] "" when patients are ranked
    person: Ints  # [row]
    note_row: Ints
    event_row: Ints


def assign_rows(patients: Columns, notes: Columns, events: Columns, unit: Unit) -> RowAssignment:
    """Give a row to everyone who is named anywhere. Only the two columns of ids are read.

    When stays are ranked, a person's records that name no stay form a row of their own.
    """
    parts = (patients, notes, events)
    patient_count, note_count, event_count = (len(part["patient_id"]) for part in parts)
    person, people = numbered(joined(*(part["patient_id"] for part in parts)))
    if unit == "stay":
        stay, stays = numbered(joined([""], *(part["visit_id"] for part in parts)))
        stay, has_stays = stay[1:], np.zeros(len(people), bool)
        has_stays[person[stay > 0]] = True
        named = (stay > 0) | ~has_stays[person] | (np.arange(len(stay)) >= patient_count)
        row, row_person, row_stay = numbered_pairs(person[named], stay[named])
        ids = taken(people, row_person), taken(stays, row_stay)
    else:
        row, row_person, ids = person, np.arange(len(people)), (people, [""] * len(people))
    row = row[len(row) - note_count - event_count :].astype(np.int32, copy=False)
    return RowAssignment(unit, *ids, row_person.astype(np.int32), row[:note_count], row[note_count:])


def sorted_notes(notes: Columns, note_row: Ints) -> tuple[Columns, Ints]:
    """The notes in the index's order, and the position that each came from."""
    notes, order = sorted_by(notes | {"written": _written_order(notes)}, _NOTE_ORDER, note_row)
    del notes["written"]
    return notes, order


def order_records(records: Records | Tables, unit: Unit) -> OrderedRecords:
    """Give everyone a row, and sort the records."""
    given = Tables.of(records)
    return arranged(given, assign_rows(given.patients, given.notes, given.events, unit))


def arranged(given: Tables, rows: RowAssignment) -> OrderedRecords:
    """Sort records that have their rows."""
    patients, _ = sorted_by({name: given.patients[name] for name in (*IDS, *given.attributes)}, IDS)
    notes, note_order = sorted_notes(given.notes, rows.note_row)
    events, event_order = sorted_by(given.events, EVENT_ORDER, rows.event_row)
    return OrderedRecords(
        unit=rows.unit,
        tables=Tables(patients, notes, events, sorted_by(given.hierarchy, HIERARCHY_COLUMNS)[0]),
        patient_ids=rows.patient_ids,
        visit_ids=rows.visit_ids,
        person=rows.person,
        note_row=rows.note_row[note_order],
        event_row=rows.event_row[event_order],
        note_order=note_order,
        event_order=event_order,
    )
