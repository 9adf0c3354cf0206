"""Compare a cohort's records with those of an earlier index, to see how much of that index can be kept."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import slices_of
from anchorlab.core.records.columns import Texts, joined
from anchorlab.core.records.log import Kind, Log
from anchorlab.core.records.ordering import RowAssignment


@dataclass(frozen=True, eq=False)
class RowKeys:
    """The keys under which the database holds the index's notes and events, and the other current rows."""

    patients: Ints
    notes: Ints
    events: Ints
    hierarchy: Ints


@dataclass(frozen=True, eq=False)
class IndexChanges:
    """How the records differ from an earlier index. A row is *touched* unless it has the very same notes as before."""

    new_row: Ints  # [earlier row] its number now, or -1
    touched: Bools  # [row]
    kept_notes: Ints  # the earlier index's notes of untouched rows ...
    kept_positions: Ints  # ... and their positions in the log
    notes_changed: int  # added or removed
    touched_events: Bools  # [row] it has not the very same events as before
    has_same_events: bool
    has_same_attributes: bool
    has_same_hierarchy: bool


def changes_since(
    index: Index, index_keys: RowKeys, log: Log, keys: Mapping[Kind, Ints], rows: RowAssignment
) -> IndexChanges:
    """Rows never change under their keys, so only keys are compared. `rows` are those of the log's current records."""
    new_row = _new_rows(index, rows)
    current, positions = log.current("notes"), _positions_of(index_keys.notes, keys["notes"])
    turn = np.full(len(keys["notes"]) + 1, -1)  # of each position among the current notes; the last is for -1
    turn[current] = np.arange(len(current))
    old_turn, old_row = turn[positions], new_row[index.notes.row]
    is_gone, is_new = old_turn < 0, np.ones(len(current), bool)
    is_new[old_turn[~is_gone]] = False

    touched = np.ones(len(rows.person) + 1, bool)  # the last stands for the rows that have gone
    touched[new_row[new_row >= 0]] = False
    touched[rows.note_row[is_new]] = touched[old_row[is_gone]] = True
    touched[old_row[_reordered_sections(index, log, positions, old_turn)]] = True
    kept = np.flatnonzero(~touched[old_row])
    touched_events, has_same_events = _touched_events(index, index_keys.events, log, keys["events"], rows, new_row)
    return IndexChanges(
        new_row=new_row,
        touched=touched[:-1],
        kept_notes=kept,
        kept_positions=positions[kept],
        notes_changed=int(is_new.sum() + is_gone.sum()),
        touched_events=touched_events,
        has_same_events=has_same_events,
        has_same_attributes=_has_same_attributes(index_keys.patients, log, keys["patients"])
        and (rows.unit == "patient" or _is_identity(new_row, len(rows.person))),
        has_same_hierarchy=np.array_equal(
            np.sort(index_keys.hierarchy), np.sort(keys["hierarchy"][log.current("hierarchy")])
        ),
    )


def _touched_events(
    index: Index, old_keys: Ints, log: Log, keys: Ints, rows: RowAssignment, new_row: Ints
) -> tuple[Bools, bool]:
    """Which rows have gained or lost an event, and whether all events are as they were."""
    current = log.current("events")
    is_current, is_known = np.zeros((2, len(keys) + 1), bool)  # the last is for a key that the log no longer has
    for step in slices_of(len(current)):
        is_current[current[step]] = True
    touched = np.zeros(len(rows.person) + 1, bool)  # the last stands for the rows that have gone
    for step in slices_of(len(old_keys)):
        positions = _positions_of(old_keys[step], keys)
        is_known[positions] = touched[new_row[index.events.row[step][~is_current[positions]]]] = True
    for step in slices_of(len(current)):
        touched[rows.event_row[step][~is_known[current[step]]]] = True
    return touched[:-1], not touched.any()


def _new_rows(index: Index, rows: RowAssignment) -> Ints:
    def names(patient_ids: Texts, visit_ids: Texts) -> Texts:
        patients = joined(pa.array([], pa.large_string()), patient_ids)
        if rows.unit == "patient":
            return patients
        separator = pa.scalar("\0", pa.large_string())  # which no database holds
        return pc.binary_join_element_wise(patients, joined(pa.array([], pa.large_string()), visit_ids), separator)

    found = pc.index_in(names(index.patient_ids, index.visit_ids), names(rows.patient_ids, rows.visit_ids))
    return np.asarray(found.fill_null(-1).to_numpy(), np.int32)


def _positions_of(wanted: Ints, keys: Ints) -> Ints:
    """The position of each among the ascending keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    positions = keys.searchsorted(wanted)
    return np.where(keys.take(positions, mode="clip") == wanted, positions, -1)


def _reordered_sections(index: Index, log: Log, positions: Ints, turn: Ints) -> Ints:
    """The earlier notes that are sections of one note, and that a later file has given in another order."""
    notes, time = index.notes, index.notes.time.view(np.int64)
    is_tied = (notes.row[1:] == notes.row[:-1]) & (notes.type[1:] == notes.type[:-1]) & (time[1:] == time[:-1])
    swapped = np.flatnonzero(is_tied & (turn[1:] >= 0) & (turn[1:] < turn[:-1]))
    first, second = (
        log.rows("notes", positions[at], ["section", "note_id", "visit_id"]) for at in (swapped, swapped + 1)
    )
    is_one_note = (first.section != "") & (first.note_id == second.note_id) & (first.visit_id == second.visit_id)
    return swapped[is_one_note.to_numpy()]


def _has_same_attributes(old_keys: Ints, log: Log, keys: Ints) -> bool:
    """The order of a patient's rows of attributes matters, and a row without any does not."""
    has_values = np.append((log.tables["patients"].attributes != "{}").to_numpy(), True)
    old, new = _positions_of(old_keys, keys), log.current("patients")
    return np.array_equal(old[has_values[old]], new[has_values[new]])


def _is_identity(new_row: Ints, size: int) -> bool:
    return len(new_row) == size and bool((new_row >= 0).all())
