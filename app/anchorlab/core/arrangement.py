"""Put records in the one order that the database and the index share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Ints
from anchorlab.core.columns import joined, numbered, numbered_pairs, sorted_by
from anchorlab.core.records import IDS, Records, Unit

_NOTE_ORDER = ["time", "note_type", "note_id", "section", "visit_id", "text"]
_EVENT_ORDER = ["time", "source", "code", "visit_id", "value", "description"]


@dataclass(frozen=True)
class Arrangement:
    """Records whose order no longer depends on the order of the files they came from.

    A *row* is one ranked patient or stay. Notes and events are sorted by row and then by time.
    """

    unit: Unit
    records: Records
    rows: pd.DataFrame  # patient_id and visit_id, sorted; visit_id is "" when patients are ranked
    note_row: Ints
    event_row: Ints


def arrange(records: Records, unit: Unit) -> Arrangement:
    """Give a row to everyone who is named anywhere.

    When stays are ranked, a person's records that name no stay form a row of their own.
    """
    patients, _ = sorted_by(records.patients, list(IDS))
    parts = (patients, records.notes, records.events)
    person, people = numbered(joined(*(part["patient_id"] for part in parts)))
    if unit == "stay":
        stay, stays = numbered(joined([""], *(part["visit_id"] for part in parts)))
        stay, has_stays = stay[1:], np.zeros(len(people), bool)
        has_stays[person[stay > 0]] = True
        named = (stay > 0) | ~has_stays[person] | (np.arange(len(stay)) >= len(patients))
        row, row_person, row_stay = numbered_pairs(person[named], stay[named])
        ids = people.take(row_person), stays.take(row_stay)
    else:
        row, ids = person, (people, joined([""] * len(people)))
    rows = pd.DataFrame({name: pd.array(texts, "str") for name, texts in zip(IDS, ids, strict=True)}, copy=False)

    note_row, event_row = np.split(row[len(row) - len(parts[1]) - len(parts[2]) :].astype(np.int32), [len(parts[1])])
    notes, note_places = sorted_by(records.notes, _NOTE_ORDER, note_row)
    events, event_places = sorted_by(records.events, _EVENT_ORDER, event_row)
    hierarchy, _ = sorted_by(records.hierarchy, list(records.hierarchy.columns))
    if list(patients.columns) != (columns := [*IDS, *sorted(records.attributes)]):
        patients = patients[columns]
    arranged = Records(patients, notes, events, hierarchy)
    return Arrangement(unit, arranged, rows, note_row[note_places], event_row[event_places])
