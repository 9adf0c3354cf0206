"""The structured part of the index. Events and attribute values share one form: a source, a code, a time, a value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, SupportsInt

import numpy as np

from anchorlab.core.arrays import Bools, Floats, Ints, Times, grouped, position_of
from anchorlab.core.index import icd, long_arrays
from anchorlab.core.index.long_arrays import gathered, run_batches, slices_of
from anchorlab.core.index.measures import Measure
from anchorlab.core.index.query import tidy, write_code, write_name
from anchorlab.core.text.tokenizer import fold

AGE_UNIT = "years"
_PER_ENTRY = ("row", "code", "time", "whole_day", "value", "unit", "outcome", "record")


@dataclass(frozen=True, eq=False)
class Events:
    """A cohort's events and attribute values. The first `event_count` entries are the events, in order of row."""

    sources: list[str]  # folded and sorted; attribute names are among them
    attributes: list[str]
    who_sources: list[str]  # those whose ICD-10 codes are the WHO's
    source_start: Ints  # [source + 1] its first code
    keys: list[str]  # [code] folded; sorted within each source
    codes: list[str]  # [code] as written
    descriptions: list[str]  # [code]
    child: Ints  # [link] code, in the cohort's own hierarchy
    parent: Ints  # [link] code
    translated: Ints  # [pair] code ...
    translation: Ints  # [pair] ... and the code that the same records have in another vocabulary
    units: list[str]  # as written, and sorted; the first is ""
    outcomes: list[list[str]]  # each is the labels of a result, such as ["high", "abnormal"]; the first is none
    measures: dict[str, Measure]  # by `measure_name`; only those that state a unit
    event_count: int
    row: Ints  # [entry]
    code: Ints  # [entry]
    time: Times  # [entry] for an attribute, the date that it holds
    whole_day: Bools  # [entry] only its date is known, and `time` is that day's midnight
    value: Floats  # [entry] NaN unless it is a number
    unit: Ints  # [entry] in `units`
    outcome: Ints  # [entry] in `outcomes`
    record: Ints  # [entry] the same number for the codings of one record, such as its ICD and its SNOMED code

    def codes_of(self, source: str) -> range:
        """The codes of a source or attribute, which are consecutive. "icd10cm" finds those of "icd10"."""
        if (position := position_of(self.sources, source)) < 0:
            position = position_of(self.sources, icd.usual_source(source))
        return range(0) if position < 0 else range(self.source_start[position], self.source_start[position + 1])

    def source_of(self, code: int) -> str:
        """The source or attribute that a code belongs to."""
        return self.sources[int(self.source_start.searchsorted(code, side="right")) - 1]

    def written(self, code: int) -> str:
        """The anchor that names this code."""
        return write_code(self.source_of(code), self.codes[code])

    def measure_name(self, code: int) -> str:
        """What a code's numbers are of: the test, or the whole attribute."""
        source = self.source_of(code)
        return write_name(source) if source in self.attributes else write_code(source, self.keys[code])

    def measures_of(self, codes: Iterable[int]) -> dict[str, Measure]:
        """The units in use for these codes, by measure."""
        names = map(self.measure_name, codes) if self.measures else ()
        return {name: self.measures[name] for name in names if name in self.measures}

    @cached_property
    def by_code(self) -> tuple[Ints, Ints]:
        """Where each code's run begins, and the runs, which hold its entries in order."""
        return grouped(self.code, len(self.keys))

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """Each parent's children, in the cohort's own hierarchy."""
        children: dict[int, list[int]] = {}
        for parent, child in zip(self.parent.tolist(), self.child.tolist(), strict=True):
            children.setdefault(parent, []).append(child)
        return children

    @cached_property
    def lookups(self) -> dict[str, object]:
        """Where searches keep their tables of each source's codes."""
        return {}

    def keeping(self, kept: Bools) -> Self:
        """Only these entries. Codes keep their numbers."""
        if kept.all():
            return self
        columns = [getattr(self, name) for name in _PER_ENTRY]
        steps = ([column[step][kept[step]] for column in columns] for step in slices_of(len(kept)))
        return self._with(
            np.count_nonzero(kept[: self.event_count]), gathered(steps, *(part.dtype for part in columns))
        )

    def row_starts(self, rows: int) -> Ints:
        """The first event of each of the cohort's rows, and the end of the last."""
        return self.row[: self.event_count].searchsorted(np.arange(rows + 1, dtype=self.row.dtype))

    def by_rows(self, rows: int, marks: Bools) -> Iterator[tuple[range, Self, Bools]]:
        """The cohort's rows, as many at a time as fit in memory, with their entries and with the marks of those."""
        if self.event_count <= long_arrays.SORTED_AT_ONCE:
            yield range(rows), self, marks
            return
        starts, described = self.row_starts(rows), self.row[self.event_count :]
        for some in run_batches(starts, long_arrays.SORTED_AT_ONCE):
            first, last = starts[some.start], starts[some.stop]
            values = self.event_count + np.flatnonzero((described >= some.start) & (described < some.stop))
            *columns, marked = (
                np.append(column[first:last], column[values])
                for column in (*(getattr(self, name) for name in _PER_ENTRY), marks)
            )
            yield some, self._with(last - first, columns), marked

    def _with(self, event_count: SupportsInt, columns: Sequence[Any]) -> Self:
        other = replace(self, event_count=int(event_count), **dict(zip(_PER_ENTRY, columns, strict=True)))
        vars(other).update(children=self.children, lookups=self.lookups)  # its codes are the same
        return other


def key_of(name: str) -> str:
    """The form in which sources and codes are compared."""
    return fold(tidy(name))
