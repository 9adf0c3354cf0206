"""A few patients' records, read back from a cohort so that they can be scored as new ones are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from anchorlab.core.index import Index
from anchorlab.core.records import EVENT_COLUMNS, IDS, NOTE_COLUMNS, Records, table
from anchorlab.services.workspace import Workspace
from anchorlab.store import records
from anchorlab.store.cohorts import Cohort


def records_of_rows(workspace: Workspace, cohort: Cohort, index: Index, rows: Sequence[int]) -> Records:
    event_rows, ids = index.facts.row[: index.facts.event_count], set(map(index.ids_of, rows))
    notes: list[object] = []
    events: list[object] = []
    with workspace.read() as db:
        for row in rows:
            own_notes = index.notes.row_start[row : row + 2].tolist()
            own_events = np.searchsorted(event_rows, np.array([row, row + 1], event_rows.dtype)).tolist()
            notes += records.rows_at(db, records.notes, cohort.version_id, range(*own_notes))
            events += records.rows_at(db, records.events, cohort.version_id, range(*own_events))
        stored = records.attributes_of(db, cohort.version_id, [patient_id for patient_id, _ in ids])
    people: dict[tuple[str, str], dict[str, str]] = {each: {} for each in ids}
    for patient_id, visit_id, values in stored:
        if index.unit == "patient" or not visit_id or (patient_id, visit_id) in ids:
            people[patient_id, visit_id] = values
    patients = pd.DataFrame([values | dict(zip(IDS, key, strict=True)) for key, values in people.items()])
    return Records(
        table((*IDS, *patients.columns.difference(list(IDS))), patients),
        table(NOTE_COLUMNS, pd.DataFrame(notes)),
        table(EVENT_COLUMNS, pd.DataFrame(events)),
    )
