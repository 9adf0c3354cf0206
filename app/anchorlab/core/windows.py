"""Time windows: each patient's time zero, and the notes and events that lie around it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from anchorlab.core.arrays import Bools, Ints, Times
from anchorlab.core.definition import Window
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index
from anchorlab.core.matching import find_facts, find_words
from anchorlab.core.patterns import Code, Words, parse

_HOUR = np.timedelta64(1, "h")


@dataclass(frozen=True, eq=False)
class Inside:
    notes: Bools
    facts: Bools


def time_zero(index: Index, zero: str) -> Times:
    """[row] the date in an attribute, the time of an anchor's first match, or that of the first record."""
    facts, notes = index.facts, index.notes
    if not zero:
        events = slice(facts.event_count)
        return np.fmin(_first(index, notes.row, notes.time), _first(index, facts.row[events], facts.time[events]))
    firsts = []
    for pattern in [Code(key_of(zero), "*")] if key_of(zero) in facts.attributes else parse(zero):
        if isinstance(pattern, Words):
            found = find_words(index, pattern)
            found = index.note_of(found[index.marks_of(found, len(pattern.tokens)) == 0])
            firsts.append(_first(index, notes.row[found], notes.time[found]))
        else:
            found = find_facts(facts, pattern)
            firsts.append(_first(index, facts.row[found], facts.time[found]))
    return np.asarray(np.max(firsts, axis=0))


@lru_cache(maxsize=4)
def inside(index: Index, window: Window) -> Inside:
    """What the window lets through. Attributes have no time, so they follow their patient."""
    zero = time_zero(index, window.zero)

    def passes(rows: Ints, times: Times) -> Bools:
        hours = (times - zero[rows]) / _HOUR
        within = hours >= (-np.inf if window.start_hours is None else window.start_hours)
        within &= hours <= (np.inf if window.end_hours is None else window.end_hours)
        return np.where(np.isnat(zero[rows]), window.keep_without_zero, within | np.isnat(times) & window.keep_undated)

    facts = index.facts
    attribute_rows = facts.row[facts.event_count :]
    events = passes(facts.row[: facts.event_count], facts.time[: facts.event_count])
    attributes = ~np.isnat(zero[attribute_rows]) | window.keep_without_zero
    return Inside(passes(index.notes.row, index.notes.time), np.concatenate([events, attributes]))


def _first(index: Index, rows: Ints, times: Times) -> Times:
    first = np.full(index.size, "NaT", "datetime64[s]")
    np.fmin.at(first, rows, times)
    return first
