"""Puts each patient's times on one clock, so that their order and the hours between them are true.

The clock is the patient's own rather than UTC, because "the night after surgery" is a matter of the ward's clock, and
because that is what the times without a zone are on. docs/formats.md gives the rules. Only NumPy is used here, which
keeps a single record cheap.
"""

from typing import NamedTuple, Self

import numpy as np

from anchorlab.core.arrays import Floats, Ints

DAY = 86_400
PAUSE = 14 * DAY  # after this long without a zoned time, a patient's clock is chosen anew
_APART = 2**39  # more seconds than lie between any two dates, so that each patient has a range of their own


class Stretches(NamedTuple):
    """Spans of a patient's time that are each kept on one clock. All are in seconds."""

    person: Ints
    start: Ints  # since 1970 in UTC
    end: Ints
    offset: Ints  # of the clock from UTC

    @classmethod
    def of(cls, rows: list[list[int]]) -> Self:
        return cls(*np.array(rows, np.int64).reshape(-1, 4).T)


def align(person: Ints, written: Ints, offset: Floats, settled: Stretches) -> tuple[Ints, Stretches]:
    """The seconds to add to each clock reading, and the clocks that result.

    `offset` is NaN for a time without a zone, which never moves, so that it is the same in every import. `settled` are
    the clocks of records that have been stored.
    """
    person = person.astype(np.int64)
    zoned = np.flatnonzero(~np.isnan(offset))
    own = offset[zoned].astype(np.int64)
    instant = written[zoned] - own
    given = Stretches(person[zoned], instant, instant, own)
    clock, stretches = _clocks(Stretches(*map(np.concatenate, zip(settled, given, strict=True))), len(settled.person))
    shift = np.zeros(len(written), np.int64)
    shift[zoned] = clock - own
    return shift, stretches


def _clocks(spans: Stretches, settled_count: int) -> tuple[Ints, Stretches]:
    """The offset for each span after the settled ones, and all of them joined into stretches."""
    order = np.lexsort((spans.offset, np.arange(len(spans.person)) >= settled_count, spans.start, spans.person))
    person, start, end, offset = (column[order] for column in spans)
    is_new = order >= settled_count
    reach = np.maximum.accumulate(person * _APART + end)
    opens = np.ones(len(order), bool)
    opens[1:] = (person * _APART + start)[1:] - reach[:-1] > PAUSE
    run, places = np.cumsum(opens), np.arange(len(order))

    # A run follows its first settled span, or else its first time that is not in UTC.
    leader = np.lexsort((is_new & (offset == 0), is_new, run))[opens][run - 1]
    # New times can join two settled spans into one run, and neither of those can move.
    leader = np.maximum(leader, np.maximum.accumulate(np.where(is_new, -1, places)))
    clock = offset[leader]

    opens[1:] |= clock[1:] != clock[:-1]
    firsts = np.flatnonzero(opens)
    joined = Stretches(person[firsts], start[firsts], np.maximum.reduceat(end, firsts), clock[firsts])
    return clock[np.argsort(order)][settled_count:], joined
