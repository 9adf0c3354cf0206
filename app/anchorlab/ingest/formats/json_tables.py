"""Make tables of the objects in a JSON file, and of the lists of notes, codes or stays that those hold."""

import json
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from anchorlab.core.records.spool import SpooledTexts, by_batches
from anchorlab.ingest.columns.code_sources import named_source
from anchorlab.ingest.formats.json import DECODER, Json, is_one_per_line, listed_objects, objects
from anchorlab.ingest.source import column_names, files
from anchorlab.ingest.source.files import UNDECODABLE, File
from anchorlab.ingest.source.header import HeaderChoice
from anchorlab.ingest.source.table import (
    FoundTable,
    Rejection,
    Table,
    as_text,
    first_filled,
    line_index,
    make_table,
    sample,
)

_SAMPLE_CELLS = 20


def find_tables(file: File, headers: HeaderChoice, notices: list[str]) -> list[FoundTable]:
    """The file's table and those that are nested in it, or none if it holds something other than records."""

    def load() -> Table:
        return _read_table(file.name, file.lines())

    head = file.head.text
    if is_one_per_line(head) and not file.head.whole and UNDECODABLE not in head:
        return _with_nested(FoundTable(_read_table(file.name, head.split("\n")), load, file.named, file))
    table = load()
    has_id = not column_names.IDS.isdisjoint(map(column_names.key, table.columns))
    if len(table.rows) > 1 or has_id or file.suffix in (".jsonl", ".ndjson"):
        return _with_nested(FoundTable.whole(table, file.named, file))
    notices.append(f"Left out {file.name}: it is JSON, but neither a list of records nor FHIR.")
    return []


def _with_nested(found: FoundTable) -> list[FoundTable]:
    """The table without its lists of notes, codes or stays, and then a table for each of those."""
    head = found.head
    nested = [name for name in head.columns if _lists_records(head.rows[name])] if _owners(head) else []
    if not nested:
        return [found]

    def derived(derive: Callable[[Table], Table]) -> FoundTable:
        return replace(found, head=derive(head), load=lambda: derive(found.load()))

    rest = derived(lambda table: replace(table, rows=table.rows.drop(columns=nested)))
    return [rest, *(table for name in nested for table in _with_nested(derived(partial(_nested_table, name))))]


def _lists_records(column: "pd.Series[str]") -> bool:
    cells = sample(column, _SAMPLE_CELLS)
    if cells.empty or not cells.str.startswith('[{"').all():
        return False
    keys = {key for cell in cells for item in _items(cell) if isinstance(item, dict) for key in item}
    return any(
        column_names.names_text(key)
        or named_source(column_names.normalise(key))
        or column_names.key(key) in column_names.PLAIN_CODE + column_names.VISIT
        for key in keys
    )


def _items(cell: str) -> list[object]:
    """What a cell lists. One that holds anything else, such as a note by itself, is a list of that."""
    with suppress(json.JSONDecodeError, RecursionError):
        if isinstance(items := DECODER.decode(cell), list):
            return items
    return [cell] if cell else []


def _owners(table: Table) -> dict[str, str]:
    """The columns that say whose each row is, under the names that a nested table gives them."""
    stays = column_names.ranked(table.columns, column_names.VISIT)
    people = column_names.ranked(table.columns, column_names.PATIENT + (() if stays else column_names.ROW))
    return {name: columns[0] for name, columns in (("patient_id", people), ("visit_id", stays)) if columns}


def _nested_table(column: str, parent: Table) -> Table:
    """The objects that a column lists, each with the ids of its row and, if they have no date, with its date."""
    inherited = _owners(parent) | dict(
        zip(["date"], column_names.ranked(parent.columns, column_names.TIME), strict=False)
    )
    rejected: list[Rejection] = []

    def items() -> Iterator[tuple[int, Json]]:
        for line, cell, *values in parent.rows[[column, *inherited.values()]].itertuples():
            for _, item in listed_objects(_items(cell), rejected, line):
                given = dict(zip(inherited, values, strict=True))
                if column_names.ranked(list(item), column_names.TIME):
                    given.pop("date", None)
                yield line, given | item

    return _table_of(f"{parent.name} [{column}]", items(), rejected)


def _read_table(name: str, lines: Iterable[str]) -> Table:
    rejected: list[Rejection] = []
    return _table_of(name, objects(name, lines, rejected), rejected)


def _table_of(name: str, items: Iterable[tuple[int, Json]], rejected: list[Rejection]) -> Table:
    numbers, columns = array("q"), dict[str, SpooledTexts]()
    for line, item in items:
        row = dict(_flattened(item, ""))
        if new := [column for column in row if column not in columns]:
            files.check_columns(len(columns) + len(new), name)
            columns |= {column: SpooledTexts([""] * len(numbers)) for column in new}
        numbers.append(line)
        for column, cells in columns.items():
            cells.append(row.get(column, ""))
    index = line_index(np.array(numbers))
    if index.has_duplicates:  # some line holds a list
        index = line_index(np.arange(1, len(numbers) + 1))
    named = _one_spelling_each({key: cells.column() for key, cells in columns.items()})
    rows = pd.DataFrame(dict(enumerate(named.values())), range(len(numbers)), copy=False)
    return replace(make_table(name, list(map(as_text, named)), rows.set_axis(index)), rejected=rejected)


def _one_spelling_each(columns: dict[str, "pd.Series[str]"]) -> dict[str, "pd.Series[str]"]:
    """Join keys such as `Text` and `text`, unless some row has a different value under each: `neut %` and `neut #`."""
    joined: dict[str, pd.Series[str]] = {}
    first_spellings: dict[str, str] = {}
    for key, cells in columns.items():
        first = first_spellings.setdefault(column_names.normalise(key), key)
        if first != key and ((joined[first] == "") | (cells == "") | (joined[first] == cells)).all():
            joined[first] = by_batches(first_filled, joined[first], cells)
        else:
            joined[key] = cells
    return joined


def _flattened(item: Json, prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in item.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, as_text(value)
