"""A table of text cells, whatever file it came from."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anchorlab.core.arrays import Ints
from anchorlab.core.records.spool import (
    by_batches,
    in_arrow,
    kept,
    rows_at,
    slices,
    spooled,
    spooled_numbers,
    text_column,
)
from anchorlab.ingest.source import column_names, files
from anchorlab.ingest.source.files import File, storable
from anchorlab.ingest.source.header import Header

EXACT_DIGITS = 15  # all that a spreadsheet or a double keeps of a number
NULLS = ("", "NULL", "null", "NaN", "nan", "NaT", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!")  # never meant as words
NO_VALUE = (*NULLS, "NA", "N/A", "n/a", "None")  # but NA can be sodium, and None an answer
_FIRST_ROWS, _BATCH_ROWS, _BATCH_CELLS = 500, 20_000, 2_000_000
_CELLS_TRIMMED = 50_000  # at once, from several columns
_SIMPLE = re.compile(r"-?[0-9]{1,4}(?:\.[0-9]{1,2}|\.[0-9]{4,})?|-?0\.[0-9]+|[^\W\d_]{0,20}")


class Rejection(NamedTuple):
    """A row that was not loaded, and why."""

    line: int
    reason: str
    content: str


@dataclass(frozen=True)
class Table:
    """The rows of one file or sheet, with an account of the lines that are no rows."""

    name: str
    rows: pd.DataFrame  # trimmed text under normalised headers, indexed by line number
    rejected: list[Rejection] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    decimal_comma: bool = False  # semicolons between cells show that 1,234 is not a thousand
    header: Header | None = None  # None where the format itself names the columns
    written_names: dict[str, str] = field(default_factory=dict)  # each column's header as it was written
    untrimmed: dict[str, "pd.Series[str]"] = field(default_factory=dict)  # kept where rows can be pieces of a note
    merged: dict[str, list[int]] = field(default_factory=dict)  # the lines that continue a merged cell, by column

    @property
    def columns(self) -> list[str]:
        """The normalised headers."""
        return list(self.rows.columns)


@dataclass(frozen=True)
class FoundTable:
    """A table of which perhaps only the beginning has been read so far."""

    head: Table
    load: Callable[[], Table]
    named: bool  # the user gave this very table, so it is an error not to be able to use it
    file: File | None = None

    @classmethod
    def whole(cls, table: Table, named: bool, file: File | None = None) -> Self:
        """A table that has been read to its end."""
        return cls(table, lambda: table, named, file)


def frame(numbered_rows: Iterable[tuple[int, Sequence[str]]], width: int) -> pd.DataFrame:
    """Rows of this width as a spooled frame, built in batches so that a large table is never held as Python strings."""
    lines, columns = [], [list[pa.Array]() for _ in range(width)]
    remaining, batch_rows = iter(numbered_rows), _FIRST_ROWS
    most_rows = min(_BATCH_ROWS, _BATCH_CELLS // max(width, 1))
    while True:
        numbers, cells = [], list[str]()  # one flat list, because many small ones keep the garbage collector busy
        for number, row in islice(remaining, batch_rows):
            numbers.append(number)
            cells += row
        if not numbers:
            break
        lines.append(spooled(pa.array(numbers, pa.int64())))
        for position, column in enumerate(columns):
            column.append(spooled(pa.array(cells[position::width], pa.large_string())))
        longest = max((column[-1].nbytes for column in columns), default=0)
        batch_rows = min(most_rows, next(slices(len(numbers), longest)).stop)
    index = line_index(pa.chunked_array(lines, pa.int64()).to_numpy())
    return pd.DataFrame(dict(enumerate(text_column(column, index) for column in columns)), index, copy=False)


def line_index(lines: Ints) -> "pd.Index[int]":
    """The index of a table whose rows are on these lines."""
    return pd.Index(spooled_numbers(lines), copy=False)


def make_table(
    name: str, headers: Sequence[str], cells: pd.DataFrame, merged: dict[int, list[int]] | None = None
) -> Table:
    """Name the columns and trim the cells; leave out blank rows, ruled lines and empty unnamed columns.

    `merged` gives, by a column's position, the lines that continue a merged cell.
    """
    files.check_columns(len(headers), name)
    has_pieces = column_names.numbers_lines(headers)
    columns: dict[str, pd.Series[str]] = {}
    written_names, untrimmed, merged_lines = {}, {}, {}
    blank = np.ones(len(cells), bool)
    for position, (written, (trimmed, plain, lengths)) in enumerate(zip(headers, _trimmed(cells), strict=False)):
        if len(lengths):
            files.check_cell(int(lengths.max()), f"{name}, line {cells.index[int(lengths.argmax())]},")
        if blank.any():
            is_ruled = by_batches(lambda batch: batch.str.fullmatch("[-=_]*"), text_column([trimmed]))
            blank &= is_ruled.to_numpy() & (lengths != 1) & (lengths != 2)
        if column_names.normalise(written) or lengths.any():
            label = base = column_names.normalise(written) or f"column_{position + 1}"
            repeat = 1
            while label in columns:
                repeat += 1
                label = f"{base}_{repeat}"
            columns[label], written_names[label] = text_column([plain], cells.index), written.strip()
            if has_pieces:
                original = cells.iloc[:, position].fillna("")
                untrimmed[label] = kept(original.to_frame(), by_batches(_lengths, original) != lengths).iloc[:, 0]
            if merged and position in merged:
                merged_lines[label] = merged[position]
    rows = pd.DataFrame(columns, index=cells.index, copy=False)
    rows = kept(rows, ~blank)
    return Table(name, rows, written_names=written_names, untrimmed=untrimmed, merged=merged_lines)


def _trimmed(cells: pd.DataFrame) -> Iterator[tuple[pa.ChunkedArray, pa.ChunkedArray, Ints]]:
    """Each column trimmed, then also without formulas' quotes, and its trimmed lengths.

    Short columns are put end to end, because each call to pandas has a fixed cost and there can be thousands.
    """
    rows, remaining = len(cells), (in_arrow(column) for _, column in cells.items())
    while group := list(islice(remaining, max(1, _CELLS_TRIMMED // max(rows, 1)))):
        trimmed = by_batches(lambda batch: batch.fillna("").str.strip(), text_column(group))
        lengths = by_batches(_lengths, trimmed).to_numpy()
        both = in_arrow(trimmed), in_arrow(by_batches(_without_formula_quotes, trimmed))
        for start in (number * rows for number in range(len(group))):
            yield both[0].slice(start, rows), both[1].slice(start, rows), lengths[start : start + rows]


def _lengths(cells: "pd.Series[str]") -> "pd.Series[int]":
    return cells.str.len().astype(np.int32)


def _without_formula_quotes(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Exports write ="007" to keep Excel from dropping the zeros."""
    return cells.str.replace(r'^="([^"]*)"$', r"\1", regex=True) if cells.str.startswith('="').any() else cells


def as_text(value: object) -> str:
    """A typed cell as a person would write it. A whole number too long to be exact keeps its exponent."""
    match value:
        case str():
            return storable(value if value.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", value))
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if value != value:
            return ""
        case float():
            return f"{value + 0.0:.{EXACT_DIGITS}g}"
        case Decimal():
            return format(value, "f")
        case datetime():
            return value.isoformat(timespec="seconds").removesuffix("T00:00:00")
        case date() | time():
            return value.isoformat()
        case bytes():
            return as_text(value.decode(errors="replace"))
        case list() if not any(isinstance(item, dict | list) for item in value):
            return "; ".join(map(as_text, value))
        case list() | dict():
            return as_text(json.dumps(value, default=str, ensure_ascii=False))
    return str(value)


def without_placeholders(column: "pd.Series[str]", placeholders: Sequence[str] = NO_VALUE) -> "pd.Series[str]":
    """The column with "" for NA, NULL and the like, where those can only mean that there is no value."""
    words = pa.array(filter(None, placeholders), pa.large_string())
    if not pc.any(pc.is_in(in_arrow(column), words)).as_py():
        return column
    return by_batches(lambda cells: cells.mask(cells.isin(placeholders), ""), column)


def is_filled(column: "pd.Series[str]", placeholders: Sequence[str] = NULLS) -> "pd.Series[bool]":
    """Which cells hold a value."""
    return by_batches(lambda cells: ~cells.isin(placeholders), column)


def sample(column: "pd.Series[str]", size: int) -> "pd.Series[str]":
    """The first values that are there, however sparse the column."""
    # In plain Python, because pandas takes longer to start, and a table can have thousands of columns.
    first = column.array[: 10 * size].to_numpy()
    filled = list(islice((position for position, cell in enumerate(first) if cell not in NO_VALUE), size))
    if not filled:
        return rows_at(column.to_frame(), np.flatnonzero(is_filled(column, NO_VALUE))[:size]).iloc[:, 0]
    beginning = column.iloc[: filled[-1] + 1]
    return beginning if len(beginning) == len(filled) else beginning.take(filled)


def are_simple(values: "pd.Series[str]") -> bool:
    """Whether all are small numbers or single words, which spares asking if they are prose, dates or addresses."""
    cells = in_arrow(values)
    batches = (cells[start : start + _BATCH_ROWS] for start in range(0, len(cells), _BATCH_ROWS))
    return len(cells) > 0 and all(all(map(_SIMPLE.fullmatch, batch.unique().to_pylist())) for batch in batches)


def share_matching(values: "pd.Series[str]", pattern: str) -> float:
    """The share of the values that have this form, in any case; 0 if there are none."""
    return float(values.str.fullmatch(pattern, case=False).mean()) if len(values) else 0.0


def first_filled(first: "pd.Series[str]", *others: "pd.Series[str]") -> "pd.Series[str]":
    """On each row, the first of the columns' values that is not blank."""
    for other in others:
        first = first.where(first != "", other)
    return first


def look_up(keys: "pd.Series[str]", values: "pd.Series[str]") -> "pd.Series[str]":
    """The value whose index is each key, or ""."""
    return values[~values.index.duplicated()].reindex(keys).fillna("").astype("str").set_axis(keys.index)


def on_lines(rows: pd.DataFrame, lines: Iterable[int]) -> pd.DataFrame:
    """These rows, in the table's order. To take them by position, Arrow would first copy all the text."""
    return kept(rows, rows.index.isin(lines))
