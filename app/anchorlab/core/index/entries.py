"""Read events and attribute values as they were written, before the cohort's codes are numbered."""

import re
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Floats, Ints, Times, starts_of
from anchorlab.core.index.events import AGE_UNIT, key_of
from anchorlab.core.index.lab_results import Result, read_result
from anchorlab.core.index.units import convert, read_unit
from anchorlab.core.records.columns import Columns, Texts, joined, listed, numbered, numbered_pairs, taken
from anchorlab.core.records.ordering import OrderedRecords
from anchorlab.core.text.token_stream import spread

T = TypeVar("T", str, tuple[str, ...])

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]+)?")
_YEARS = read_unit(AGE_UNIT)


@dataclass(frozen=True, eq=False)
class Spellings:
    """The ways in which entries name their codes."""

    sources: list[str]  # [spelling]
    codes: list[str]  # [spelling]
    descriptions: list[str]  # [spelling]
    of: Ints  # [entry] its spelling

    def triples(self) -> list[tuple[str, str, str]]:
        """Each spelling's source, code and description."""
        return list(zip(self.sources, self.codes, self.descriptions, strict=True))


@dataclass(frozen=True, eq=False)
class Entries:
    """Events or attribute values, with the fields that `Events` describes. None depends on another row's records."""

    spellings: Spellings
    units: list[str]
    outcomes: list[list[str]]
    time: Times
    whole_day: Bools
    value: Floats
    unit: Ints
    outcome: Ints


@dataclass(frozen=True, eq=False)
class ReadEvents:
    """The sorted events of some rows."""

    entries: Entries
    row_start: Ints  # [row + 1]
    record: Ints  # [event] as in `Events`
    key: Ints  # [event] any number by which the caller knows it


@dataclass(frozen=True, eq=False)
class ReadAttributes:
    """All of a cohort's attribute values."""

    entries: Entries
    row: Ints


def read_events(events: Columns, row: Ints, rows: int, key: Ints) -> ReadEvents:
    """Read sorted events, which must be all those of their rows. The rows are numbered from 0 to `rows`."""
    written = spellings_of(events["value"], events["unit"], events["flag"])
    entries = _entries(
        spellings_of(events["source"], events["code"], events["description"]),
        [read_result(*parts) for parts in written.triples()],
        written.of,
        events["time"],
        np.asarray(events["whole_day"], bool),
    )
    record = _records(row, events["event_id"], written.of)
    return ReadEvents(entries, starts_of(np.bincount(row, minlength=rows)), record, key)


def read_attributes(ordered: OrderedRecords) -> ReadAttributes:
    """Read the values in the table of patients."""
    rows, attribute, values = _attribute_values(ordered)
    blanks = taken([""], np.zeros(len(rows), np.int32))
    spellings = spellings_of(taken(ordered.tables.attributes, attribute), values, blanks)
    results = list(map(_read_cell, spellings.sources, spellings.codes))
    times, whole_day = _dates(spellings.codes)
    return ReadAttributes(
        _entries(spellings, results, spellings.of, times[spellings.of], whole_day[spellings.of]), rows
    )


def spellings_of(sources: Texts, codes: Texts, descriptions: Texts) -> Spellings:
    """The distinct triples of these columns, sorted."""
    if not len(sources):
        return Spellings([], [], [], np.zeros(0, np.int32))
    (source, sources), (code, codes), (described, descriptions) = map(numbered, (sources, codes, descriptions))
    pair, source, code = numbered_pairs(source, code)
    spelling, pair, described = numbered_pairs(pair, described)
    parts = taken(sources, source[pair]), taken(codes, code[pair]), taken(descriptions, described)
    return Spellings(listed(parts[0]), listed(parts[1]), listed(parts[2]), spelling.astype(np.int32))


def _entries(spellings: Spellings, results: list[Result], result: Ints, time: Times, whole_day: Bools) -> Entries:
    unit, units = _numbered([read.unit for read in results])
    outcome, outcomes = _numbered([read.labels for read in results])
    value = np.array([read.number for read in results], float)[result]
    return Entries(spellings, units, list(map(list, outcomes)), time, whole_day, value, unit[result], outcome[result])


def _numbered(items: list[T]) -> tuple[Ints, list[T]]:
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return np.array([numbers[item] for item in items], np.min_scalar_type(len(numbers))), list(numbers)


def _records(row: Ints, event_ids: Texts, result: Ints) -> Ints:
    """For each event, the first that has the same row, id and result. One without an id is a record of its own."""
    record = np.arange(len(result), dtype=np.int32)
    event_id, ids = numbered(joined([""], event_ids))
    if len(ids) > 1:
        named = np.flatnonzero(event_id[1:])
        keys = [row[named], event_id[1:][named], result[named]]
        record[named] = pd.Series(named).groupby(keys, sort=False).transform("first")
    return record


def _read_cell(attribute: str, text: str) -> Result:
    """An attribute's words are its code already. An age is in years, whatever unit it states."""
    number, unit, _ = read_result(text) if text[:1] in "0123456789<>≤≥=+-. " else (np.nan, "", ())
    if unit and key_of(attribute) == "age" and read_unit(unit).kind == "time":
        number, unit = convert(number, read_unit(unit), _YEARS), ""
    return Result(number, unit, ())


def _attribute_values(ordered: OrderedRecords) -> tuple[Ints, Ints, Texts]:
    """Each value's row, attribute and text. A stay also has its person's values, and a person those of all stays."""
    patients, names, size = ordered.tables.patients, ordered.tables.attributes, ordered.size
    people = numbered(joined(ordered.patient_ids, patients["patient_id"]))[0]
    ranked, described = people[:size], people[size:]
    line, row = spread(described.searchsorted(ranked), described.searchsorted(ranked, side="right"))
    if ordered.unit == "stay":
        stays = numbered(joined([""], ordered.visit_ids, patients["visit_id"]))[0][1:]
        applies = (stays[size + line] == 0) | (stays[size + line] == stays[row])
        line, row = line[applies], row[applies]
    cells, texts = numbered(joined([""], *(patients[name] for name in names)))
    triples = [np.zeros((3, 0), np.int32)]
    may_repeat = (row[1:] == row[:-1]).any()
    for attribute, column in enumerate(cells[1:].reshape(len(names), len(described))):
        firsts = column[line].nonzero()[0]
        if may_repeat:
            firsts = firsts[np.sort(np.unique(row[firsts] * len(texts) + column[line[firsts]], return_index=True)[1])]
        triples.append(np.array([row[firsts], np.full(len(firsts), attribute), column[line[firsts]]], np.int32))
    row, attributes, value = np.concatenate(triples, axis=1)
    return row, attributes, taken(texts, value)


def _dates(values: list[str]) -> tuple[Times, Bools]:
    """The time that each value holds, if any, and whether it is only a date."""
    dated = {number: text for number, text in enumerate(values) if _DATE.fullmatch(text)}
    times, whole_day = np.full(len(values), "NaT", "datetime64[s]"), np.zeros(len(values), bool)
    if dated:
        times[list(dated)] = pd.to_datetime(list(dated.values()), format="ISO8601", errors="coerce").to_numpy()
        whole_day[list(dated)] = [len(text) == len("2024-01-31") for text in dated.values()]
    return times, whole_day
