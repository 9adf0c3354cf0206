"""Keep the mentions and events that lie in a scope: its note types, its sections and its time window."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from anchorlab.core.anchors.definition import Scope, Window
from anchorlab.core.arrays import Bools, Floats, Ints, Times
from anchorlab.core.index.events import key_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import slices_of
from anchorlab.core.index.query import Code, Pattern, Words, parse
from anchorlab.core.index.search import find_events, find_words
from anchorlab.core.text.assertion.status import Assertion
from anchorlab.core.text.sections import section_name
from anchorlab.core.text.tokenizer import fold

_HOUR = np.timedelta64(1, "h")
_REST_OF_DAY = np.timedelta64(24 * 3600 - 1, "s")
_NEVER = np.iinfo(np.int64).max
_Records: TypeAlias = tuple[Ints, Times, Bools]  # their rows, their times, and whether each has only a date
_NOT_AFFIRMED = int(~Assertion.RESOLVED)


@dataclass(frozen=True, eq=False)
class Inside:
    """Which notes, and which events and attribute values, a window lets through."""

    notes: Bools
    events: Bools


class _Zero(NamedTuple):
    """Each row's time zero. The three are the same unless only its date is known."""

    earliest: Times
    likeliest: Times  # no earlier than the first record of that day that has a time
    latest: Times


def known_at(times: Times, whole_day: Bools) -> Times:
    """When each record had certainly been made: at its time or, if only its date is known, when that day ended."""
    return np.where(whole_day, times + _REST_OF_DAY, times)


def time_zero(index: Index, zero: str) -> Times:
    """The date in an attribute, the time of an anchor's first match, or that of the first record. Shape: [row]."""
    return _time_zero(index, zero).likeliest


@lru_cache(maxsize=4)
def inside(index: Index, window: Window, as_of: bool = False) -> Inside:
    """What a window lets through. Attributes have no time, so they follow their patient.

    A record that has only a date is in any window that its day touches. But a score `as_of` the window's end, and a
    window of all that came before time zero, ask what was known by then, and see it only once its day has ended.
    """
    zero = _time_zero(index, window.zero)
    start = -np.inf if window.start_hours is None else window.start_hours
    end = np.inf if window.end_hours is None else window.end_hours
    is_beforehand = window.start_hours is None and end <= 0

    def passes(rows: Ints, times: Times, whole_day: Bools) -> Bools:
        ended = known_at(times, whole_day)
        if as_of or is_beforehand:
            within = _hours(ended, (zero.earliest if is_beforehand else zero.likeliest)[rows]) <= end
        else:
            within = _hours(times, np.where(whole_day, zero.likeliest[rows], zero.latest[rows])) <= end
            within &= _hours(ended, zero.earliest[rows]) >= start
        within |= np.isnat(times) & window.keep_undated
        return np.where(np.isnat(zero.earliest[rows]), window.keep_without_zero, within)

    events, (notes, *recorded) = index.events, (passes(*part) for part in _all_records(index))
    attributes = ~np.isnat(zero.earliest[events.row[events.event_count :]]) | window.keep_without_zero
    return Inside(notes, np.concatenate([*recorded, attributes]))


def _all_records(index: Index) -> Iterator[_Records]:
    """The notes, and then the events a step at a time."""
    notes, events = index.notes, index.events
    yield notes.row, notes.time, notes.whole_day
    for step in slices_of(events.event_count):
        yield events.row[step], events.time[step], events.whole_day[step]


def _hours(times: Times, since: Times) -> Floats:
    return np.asarray(np.subtract(times, since) / _HOUR)


def _time_zero(index: Index, zero: str) -> _Zero:
    # A date counts from the end of its day here, so that it never comes ahead of a time on that day.
    if zero:
        patterns = [Code(key_of(zero), "*")] if key_of(zero) in index.events.attributes else parse(zero)
        firsts = [_first_match(index, pattern) for pattern in patterns]
    else:
        firsts = [_first(index, _all_records(index))]
    latest = np.max([time for time, _ in firsts], axis=0)
    is_date = np.any([whole_day & (time == latest) for time, whole_day in firsts], axis=0)
    earliest = np.where(is_date, latest - _REST_OF_DAY, latest)
    if not (zero and is_date.any()):
        return _Zero(earliest, earliest, latest)

    def that_day() -> Iterator[_Records]:
        for rows, times, whole_day in _all_records(index):
            kept = ~whole_day & (times >= earliest[rows]) & (times <= latest[rows])
            yield rows[kept], times[kept], whole_day[kept]

    first_timed, _ = _first(index, that_day())
    return _Zero(earliest, np.fmax(earliest, first_timed), latest)


def _first_match(index: Index, pattern: Pattern) -> tuple[Times, Bools]:
    if isinstance(pattern, Words):
        notes, matches = index.notes, index.note_of(find_words(index, pattern, ignored=_NOT_AFFIRMED))
        return _first(index, [(notes.row[matches], notes.time[matches], notes.whole_day[matches])])
    events, matches = index.events, find_events(index.events, pattern)
    return _first(index, [(events.row[matches], events.time[matches], events.whole_day[matches])])


def _first(index: Index, records: Iterable[_Records]) -> tuple[Times, Bools]:
    """When each row's first record was known, and whether that record has only a date."""
    first = np.full(index.size, _NEVER)  # twice its second, and one more for a date, which so comes after a time
    for rows, times, whole_day in records:
        known = known_at(times, whole_day).astype("datetime64[s]", copy=False).view(np.int64)
        np.minimum.at(first, rows, np.where(np.isnat(times), _NEVER, known * 2 + whole_day))
    has_any = first != _NEVER
    return np.where(has_any, (first >> 1).view("datetime64[s]"), np.datetime64("NaT", "s")), has_any & (first & 1 == 1)


def positions_in_scope(index: Index, positions: Ints, scope: Scope, window: Window | None) -> Bools:
    """Which positions lie in the scope and in the phenotype's own window."""
    kept = np.ones(len(positions), bool)
    if scope.sections:
        kept &= _chosen(index.sections.names, map(section_name, scope.sections))[index.sections.at(positions)]
    if scope.note_types or scope.window or window:
        notes = index.note_of(positions)
        if scope.note_types:
            kept &= _chosen(index.notes.types, scope.note_types)[index.notes.type[notes]]
        for bound in filter(None, (scope.window, window)):
            kept &= inside(index, bound).notes[notes]
    return kept


def events_in_scope(index: Index, events: Ints, scope: Scope, window: Window | None) -> Bools:
    """Which events and attribute values lie in both windows. Note types and sections do not apply to them."""
    kept = np.ones(len(events), bool)
    for bound in filter(None, (scope.window, window)):
        kept &= inside(index, bound).events[events]
    return kept


def _chosen(names: list[str], wanted: Iterable[str]) -> Bools:
    folded = set(map(fold, wanted))
    return np.array([fold(name) in folded for name in names], bool)
