"""Fetch a few of a cohort's stored rows, such as those of one patient."""

from collections import namedtuple
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from anchorlab.core.records.attributes import unpacked_values
from anchorlab.core.records.log import COLUMNS
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.store import records
from anchorlab.store.cohorts import Cohort

_ROW_TYPES: dict[str, Any] = {kind: namedtuple("Row", ("position", *columns)) for kind, columns in COLUMNS.items()}


def rows_at(
    workspace: Workspace, cohort: Cohort, kind: Literal["notes", "events"], positions: Sequence[int]
) -> Sequence[Any]:
    """The notes or events at these positions of the index, in order of position.

    Each row has `position` and the columns of its kind as attributes. One that has just been deleted is left out.
    """
    wanted = np.unique(np.asarray(positions, np.int64))
    keys = getattr(open_index(workspace, cohort).keys, kind)[wanted]
    with workspace.read() as db:
        stored = records.rows_by_key(db, kind, keys)
    return [
        _ROW_TYPES[kind](position, *stored[key][-len(COLUMNS[kind]) :])
        for position, key in zip(wanted.tolist(), keys.tolist(), strict=True)
        if key in stored
    ]


def stored_attributes(
    workspace: Workspace, cohort: Cohort, patient_ids: Sequence[str]
) -> list[tuple[str, str, dict[str, str]]]:
    """The patient_id, visit_id and attribute values of each person and stay that these patients have.

    As in `Records`, further values of an attribute come under the same ids again.
    """
    current = open_index(workspace, cohort).keys.patients
    with workspace.read() as db:
        stored = records.patient_rows(db, patient_ids)
    lines: dict[tuple[str, str], list[str]] = {}
    for key in current[np.isin(current, list(stored))].tolist():
        row = stored[key]
        lines.setdefault((row.patient_id, row.visit_id), []).append(row.attributes)
    return [(*ids, values) for ids in sorted(lines) for values in unpacked_values(lines[ids])]
