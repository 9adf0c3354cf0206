"""Read JSON Lines, and JSON documents that hold a list of rows. Numbers stay as they are written."""

import json
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from anchorlab.core.errors import UserError
from anchorlab.core.records.spool import SpooledTexts, by_batches
from anchorlab.ingest.source import column_names, files
from anchorlab.ingest.source.files import UNDECODABLE, File
from anchorlab.ingest.source.header import HeaderChoice
from anchorlab.ingest.source.table import FoundTable, Rejection, Table, as_text, first_filled, line_index, make_table

Json: TypeAlias = dict[str, Any]

_decoder = partial(json.JSONDecoder, parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_DECODER = _decoder()
_DROPPING_NULLS = _decoder(object_pairs_hook=lambda pairs: {key: value for key, value in pairs if value is not None})
_WHOLE_LINE = re.compile(r"^\{.*\}[ \t]*$", re.MULTILINE)


def is_json(file: File) -> bool:
    """Whether the file is JSON, by its name or its first characters."""
    return file.suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(?:\[\s*)?\{\s*"', file.head.text) is not None


def find_tables(file: File, headers: HeaderChoice, notices: list[str]) -> list[FoundTable]:
    """The file's one table, or none if it holds something other than records."""

    def load() -> Table:
        return _read_table(file.name, file.lines())

    head = file.head.text
    if _is_one_per_line(head) and not file.head.whole and UNDECODABLE not in head:
        return [FoundTable(_read_table(file.name, head.split("\n")), load, file.named, file)]
    table = load()
    has_id = not column_names.IDS.isdisjoint(map(column_names.key, table.columns))
    if len(table.rows) > 1 or has_id or file.suffix in (".jsonl", ".ndjson"):
        return [FoundTable.whole(table, file.named, file)]
    notices.append(f"Left out {file.name}: it is JSON, but neither a list of records nor FHIR.")
    return []


def _is_one_per_line(text: str) -> bool:
    """An object on a line of its own can also be an item of a list, as the end of the line above then shows."""
    line = _WHOLE_LINE.search(text)
    if line is None or text.lstrip().startswith("["):
        return False
    return not text[: line.start()].rstrip().endswith(("[", "},"))


def problem_of(error: json.JSONDecodeError) -> str:
    """What is wrong with some JSON, without its position."""
    return re.sub("( starting)? at$", "", error.msg)  # some end where Python would add the place


def objects(
    name: str, lines: Iterable[str], rejected: list[Rejection], keeps_nulls: bool = True
) -> Iterator[tuple[int, Json]]:
    """Each object with its line number or, in a list, its position. Only JSON Lines are read as a stream."""
    lines, beginning = iter(lines), []
    for line in lines:
        beginning.append(line)
        if _WHOLE_LINE.match(line):
            break
    if _is_one_per_line("\n".join(beginning)):
        for number, line in enumerate(chain(beginning, lines), 1):
            try:
                value = _parse(line, name, keeps_nulls) if line.strip() else []
            except json.JSONDecodeError as error:
                rejected.append(Rejection(number, f"It is not valid JSON: {problem_of(error)}.", line))
            else:
                yield from _listed(value, rejected, number)
        return
    try:
        value = _parse("\n".join(chain(beginning, lines)), name, keeps_nulls)
    except json.JSONDecodeError as error:
        problem = f"at line {error.lineno}: {problem_of(error)}"
        raise UserError(f"{name} is not valid JSON {problem}. Export it again.") from error
    yield from _listed(value, rejected, None)


def _parse(text: str, name: str, keeps_nulls: bool) -> object:
    try:
        value = (_DECODER if keeps_nulls or "null" not in text else _DROPPING_NULLS).decode(text)
    except RecursionError:
        files.check_nesting(files.MAX_NESTING + 1, name)
    if text.count("{") + text.count("[") > files.MAX_NESTING:
        level, depth = [value], 0
        while level := [item for item in level if isinstance(item, dict | list)]:
            depth += 1
            files.check_nesting(depth, name)
            level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return value


def _listed(value: object, rejected: list[Rejection], line: int | None) -> Iterator[tuple[int, Json]]:
    for position, item in enumerate(value if isinstance(value, list) else [value], 1):
        if isinstance(item, dict):
            yield line or position, item
        else:
            rejected.append(Rejection(line or position, "It is not a JSON object.", as_text(item)))


def _read_table(name: str, lines: Iterable[str]) -> Table:
    rejected: list[Rejection] = []
    numbers, columns = array("q"), dict[str, SpooledTexts]()
    for line, item in objects(name, lines, rejected):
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
