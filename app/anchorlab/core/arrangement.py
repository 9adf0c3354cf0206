"""Put records in the one order that the database and the index share."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from anchorlab.core.arrays import Ints
from anchorlab.core.columns import (
    Columns,
    Texts,
    columns_of,
    frame_of,
    joined,
    numbered,
    numbered_pairs,
    sorted_by,
    taken,
)
from anchorlab.core.records import HIERARCHY_COLUMNS, IDS, Records, Unit

_NOTE_ORDER = ["time", "note_type", "note_id", "section", "visit_id", "text"]
_EVENT_ORDER = ["time", "source", "code", "visit_id", "value", "description"]


class Tables(NamedTuple):
    """What `Records` holds, without the data frames."""

    patients: Columns
    notes: Columns
    events: Columns
    hierarchy: Columns

    @classmethod
    def of(cls, records: "Records | Self") -> Self:
        if not isinstance(records, Records):
            return records
        return cls(*map(columns_of, (records.patients, records.notes, records.events, records.hierarchy)))

    @property
    def attributes(self) -> list[str]:
        return sorted(self.patients.keys() - IDS)

    def records(self) -> Records:
        return Records(*map(frame_of, self))


@dataclass(frozen=True)
class Arrangement:
    """Records whose order no longer depends on the order of the files they came from.

    A *row* is one ranked patient or stay. Notes and events are sorted by row and then by time.
    """

    unit: Unit
    tables: Tables
    patient_ids: Texts  # [row] sorted
    visit_ids: Texts  # [row] "" when patients are ranked
    person: Ints  # [row] the place of its patient_id among the distinct ones
    note_row: Ints
    event_row: Ints

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.person)


def arrange(records: Records | Tables, unit: Unit) -> Arrangement:
    """Give a row to everyone who is named anywhere.

    When stays are ranked, a person's records that name no stay form a row of their own.
    """
    given = Tables.of(records)
    patients, _ = sorted_by({name: given.patients[name] for name in (*IDS, *given.attributes)}, IDS)
    parts = (patients, given.notes, given.events)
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

    row = row[len(row) - note_count - event_count :].astype(np.int32)
    note_row, event_row = row[:note_count], row[note_count:]
    notes, note_places = sorted_by(given.notes, _NOTE_ORDER, note_row)
    events, event_places = sorted_by(given.events, _EVENT_ORDER, event_row)
    tables = Tables(patients, notes, events, sorted_by(given.hierarchy, HIERARCHY_COLUMNS)[0])
    return Arrangement(unit, tables, *ids, row_person.astype(np.int32), note_row[note_places], event_row[event_places])
