"""When something is first seen in a record, and the span of the record itself."""

import numpy as np
import pandas as pd

from anchorlab.core.anchoring import observe
from anchorlab.core.arrays import Ints, Times
from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.index import Index
from anchorlab.core.patterns import Words


def first_observed(index: Index, definition: Definition, anchor: Anchor, rows: Ints) -> Times:
    """For each of the rows, when all the dated parts of the anchor have been observed; NaT if none is dated."""
    latest, order = np.full(len(rows), "NaT", "datetime64[s]"), np.argsort(rows)
    for pattern in anchor.patterns:
        found = observe(index, definition, anchor, pattern)
        if isinstance(pattern, Words):
            notes = index.note_of(found)
            holders, times = index.notes.row[notes], index.notes.time[notes]
        else:
            events = found[found < index.facts.event_count]
            holders, times = index.facts.row[events], index.facts.time[events]
        wanted, first = np.isin(holders, rows), np.full(len(rows), "NaT", "datetime64[s]")
        np.fmin.at(first, order[np.searchsorted(rows[order], holders[wanted])], times[wanted])
        latest = np.fmax(latest, first)
    return latest


def record_spans(index: Index) -> tuple[Times, Times]:
    """[row] the times of its first and its last dated note or event."""
    events = slice(index.facts.event_count)
    times = pd.Series(np.concatenate([index.notes.time, index.facts.time[events]]))
    spans = times.groupby(np.concatenate([index.notes.row, index.facts.row[events]])).agg(["min", "max"])
    spans = spans.reindex(range(index.size))
    return spans["min"].to_numpy("datetime64[s]"), spans["max"].to_numpy("datetime64[s]")
