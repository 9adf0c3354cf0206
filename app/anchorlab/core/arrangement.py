"""Put records in the one order that the database and the index share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anchorlab.core.arrays import Ints
from anchorlab.core.records import IDS, Records, Unit

_NOTE_ORDER = ["row", "time", "note_type", "note_id", "section", "visit_id", "text"]
_EVENT_ORDER = ["row", "time", "source", "code", "visit_id", "value", "description"]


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
    key = list(IDS) if unit == "stay" else ["patient_id"]
    patients = records.patients.sort_values(list(IDS), ignore_index=True)
    listed = patients
    if unit == "stay":
        stays = [part.patient_id[part.visit_id != ""] for part in (patients, records.notes, records.events)]
        listed = patients[(patients.visit_id != "") | ~patients.patient_id.isin(pd.concat(stays).unique())]
    named = pd.concat([part[key] for part in (listed, records.notes, records.events)])
    rows = named.drop_duplicates().sort_values(key, ignore_index=True)
    numbered = rows.assign(row=np.arange(len(rows), dtype=np.int32))

    def in_order(part: pd.DataFrame, order: list[str]) -> tuple[pd.DataFrame, Ints]:
        # Arrow compares texts only to break ties, where pandas would first rank them all.
        row = part[key].merge(numbered, on=key, how="left").row.to_numpy(np.int32)
        keys = pa.Table.from_pandas(part.assign(row=row)[order], preserve_index=False)
        places = pc.sort_indices(keys, [(name, "ascending") for name in order]).to_numpy()
        return part.take(places).reset_index(drop=True), row[places]

    notes, note_row = in_order(records.notes, _NOTE_ORDER)
    events, event_row = in_order(records.events, _EVENT_ORDER)
    hierarchy = records.hierarchy.sort_values(list(records.hierarchy.columns), ignore_index=True)
    arranged = Records(patients[[*IDS, *sorted(records.attributes)]], notes, events, hierarchy)
    return Arrangement(unit, arranged, rows.reindex(columns=list(IDS), fill_value=""), note_row, event_row)
