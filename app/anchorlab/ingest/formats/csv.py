"""Read CSV and its kin as a stream, so that a damaged row costs only itself."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import pandas as pd

from anchorlab.core.prose import counted
from anchorlab.core.records.spool import by_batches, kept
from anchorlab.ingest.source import column_names, files
from anchorlab.ingest.source.files import UNDECODABLE, File
from anchorlab.ingest.source.header import Header, HeaderChoice
from anchorlab.ingest.source.table import FoundTable, Rejection, Table, frame, make_table
from anchorlab.ingest.values.footers import FOOTER
from anchorlab.ingest.values.ids import FOOTER_REASON

SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
SEPARATORS = ",;\t|"
csv.field_size_limit(2**31 - 1)  # the limit on a cell is ours to state


@dataclass(frozen=True)
class CsvLayout:
    """How a file's lines are divided into cells."""

    separator: str
    header: Header
    width: int
    named_width: int  # without the columns at the end that have no name
    spaced: bool  # a space follows each separator
    key: int  # the position of the id column, or 0 if none is known by name
    unquoted_text: frozenset[int]  # the positions of notes, in an export that does not quote them

    def id_look(self, cells: Sequence[str]) -> tuple[bool, bool] | None:
        """Whether a row's id has a digit, and whether a space: enough to tell a row from a line of prose."""
        if len(cells) <= self.key:
            return None
        cell = cells[self.key].strip()
        return any(character.isdigit() for character in cell), " " in cell


def is_delimited(file: File) -> bool:
    """Whether the file is a table. Prose has commas too, so one that is not called so needs known headers."""
    if file.suffix in SUFFIXES:
        return True
    if file.head.text.lstrip().startswith("<"):
        return False
    layout = find_layout(file, HeaderChoice())
    keys = set(map(column_names.key, layout.header.cells))
    if file.named and file.suffix not in (".txt", ".text"):
        return layout.width > 1
    has_id = len(keys) > 1 and not keys.isdisjoint(column_names.PATIENT + column_names.VISIT)
    # A letter can list "History, findings, impression" too, but with spaces.
    has_names = len(keys & column_names.KNOWN) > 1 and not (layout.spaced and keys.isdisjoint(column_names.IDS))
    if not (has_id or has_names) or any(key.isdigit() for key in keys):
        return False
    parser = Parser(layout, [file.head.text])
    return sum(1 for _ in parser.rows()) > len(parser.rejected)


def find_tables(file: File, headers: HeaderChoice, notices: list[str]) -> list[FoundTable]:
    """The file's one table."""
    file.check_not_utf8()
    layout = find_layout(file, headers)
    files.check_columns(layout.width, file.name)
    head = _read(file, layout, [file.head.text])
    if file.head.whole:
        return [FoundTable.whole(head, file.named, file)]
    return [FoundTable(head, lambda: _read(file, layout, file.blocks()), file.named, file)]


def find_layout(file: File, headers: HeaderChoice) -> CsvLayout:
    """The layout of the separator that gives the most known column names, or else the most columns."""
    layouts = (_layout(file, separator, headers) for separator in SEPARATORS)
    return max(layouts, key=lambda layout: (headers.known_names(layout.header.cells), layout.width))


def _layout(file: File, separator: str, headers: HeaderChoice) -> CsvLayout:
    text = file.head.text
    lines = text.split("\n")
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    header = headers.find(file.name, ((reader.line_num, cells) for cells in reader))
    names = list(map(column_names.key, header.cells))
    named = len(names)
    while header.line and named and not header.cells[named - 1]:
        named -= 1
    key = next((position for position, name in enumerate(names) if name in column_names.IDS), 0)
    spaced = f"{separator} " in lines[max(header.line - 1, 0)]
    quotes_notes = 20 * text.count(f'{separator}"') > len(lines)
    notes = [position for position, cell in enumerate(header.cells) if column_names.names_text(cell)]
    return CsvLayout(separator, header, len(names), named, spaced, key, frozenset(() if quotes_notes else notes))


def _read(file: File, layout: CsvLayout, blocks: Iterable[str]) -> Table:
    parser = Parser(layout, blocks)
    cells = frame(parser.rows(), layout.width)
    rejected = parser.rejected
    if parser.lines.undecodable:
        # A few bad bytes among sound accented letters are damage, such as a letter cut in half; more are not.
        garbled = _in_any_cell(cells, lambda column: column.str.contains(UNDECODABLE, regex=False))
        accented = _in_any_cell(cells, lambda column: ~column.str.isascii()) & ~garbled
        if garbled.sum() >= accented.sum() or UNDECODABLE in "".join(layout.header.cells):
            raise files.not_decodable(file.name, parser.lines.undecodable, file.encoding)
        reason = f"It has bytes that are not text in {file.encoding.upper()}, as the other rows are. Correct them."
        for line, *row in kept(cells, garbled).itertuples():
            rejected.append(Rejection(line, reason, layout.separator.join(row).replace(UNDECODABLE, "\ufffd")))
        cells = kept(cells, ~garbled)
    repairs = {
        "a quote that does not close was read as part of the text": parser.stray_quotes,
        "a note without quotes runs over several lines or holds the separator, and was read whole": parser.rejoined,
    }
    return replace(
        make_table(file.name, layout.header.cells, cells),
        rejected=rejected,
        notices=[
            f"{file.name}: in {counted(len(lines), 'row')}, {repair}; the first is on line {lines[0]}."
            for repair, lines in repairs.items()
            if lines
        ],
        decimal_comma=layout.separator == ";",
        header=layout.header,
    )


def _in_any_cell(cells: pd.DataFrame, holds: Callable[["pd.Series[str]"], "pd.Series[bool]"]) -> "pd.Series[bool]":
    return cells.apply(lambda column: by_batches(holds, column)).any(axis=1)


class LineBuffer:
    """A stream's lines, counted from 0. Those not yet forgotten can be read again."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self.undecodable = 0  # the first line, counted from 1, whose bytes are no text
        self._blocks = iter(blocks)
        self._held: list[str] = []
        self._first = 0  # the number of the first line that is held
        self._unfinished: list[str] = []  # the pieces of a line that has not ended yet
        self.needed_from = 0  # earlier lines may be forgotten

    def since(self, number: int) -> Iterator[str]:
        """The lines from this one on, each with its line ending."""
        return chain.from_iterable(self._batches(number))

    def between(self, start: int, end: int) -> str:
        """The text of these lines."""
        return "".join(self._held[start - self._first : end - self._first]).rstrip("\n")

    def _batches(self, number: int) -> Iterator[list[str]]:
        while number < self._first + len(self._held) or self._read_more():
            batch = self._held[number - self._first : number - self._first + 200]
            number += len(batch)
            yield batch

    def _read_more(self) -> bool:
        forgotten = min(self.needed_from - self._first, len(self._held))
        del self._held[:forgotten]
        self._first += forgotten
        block = next(self._blocks, None)
        if block is None:
            if not any(self._unfinished):
                return False
            block = "\n"
        if not self.undecodable and (position := block.find(UNDECODABLE)) >= 0:
            self.undecodable = self._first + len(self._held) + block.count("\n", 0, position) + 1
        *lines, rest = block.split("\n")
        if lines:
            lines[0] = "".join([*self._unfinished, lines[0]])
            self._held += [line + "\n" for line in lines]
            self._unfinished = []
        self._unfinished.append(rest)
        return True


class Parser:
    """Divides lines into rows. After a row that is not well formed, it starts again on the line of the next."""

    def __init__(self, layout: CsvLayout, blocks: Iterable[str]) -> None:
        self.layout, self.separator, self.width = layout, layout.separator, layout.width
        self.lines = LineBuffer(blocks)
        self.rejected: list[Rejection] = []
        self.stray_quotes: list[int] = []
        self.rejoined: list[int] = []
        self._after_blank = 0  # the line after the last blank one that was part of no note
        self._searched_to = 0  # no row that is broken over lines starts before this one

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that has the header's cells, with its first line."""
        lines, width, key = self.lines, self.width, self.layout.key
        ends_in_note = self.layout.named_width - 1 in self.layout.unquoted_text - {key}
        # A space that begins a piece of a note parts two words.
        trims = not column_names.numbers_lines(self.layout.header.cells)
        previous: tuple[int, list[str]] | None = None  # held back, because the next line may continue it
        at = self.layout.header.line
        while next(lines.since(at), None) is not None:
            start = at
            reader = csv.reader(lines.since(start), delimiter=self.separator, strict=True, skipinitialspace=trims)
            try:
                for cells in reader:
                    end = start + reader.line_num
                    if len(cells) != width or (end > at + 1 and self._swallows_rows(cells)):
                        if (fitted := self._fitted(cells)) is None or self._swallows_rows(fitted):
                            break
                        cells = fitted
                    if previous:
                        if ends_in_note and not cells[key][-1:].isdigit() and self._is_prose(at, previous[1]):
                            break
                        yield previous
                    previous = at + 1, cells
                    at = lines.needed_from = end
                else:
                    break
                well_quoted = end == at + 1
            except csv.Error:
                well_quoted = False
            if previous and ends_in_note and (end := self._continue_note(at, previous)) > at:
                at = end
                continue
            row, end = self._uneven_row(at, cells) if well_quoted else self._misquoted_row(at)
            if row:
                if previous:
                    yield previous
                previous = at + 1, row
            at = lines.needed_from = end
        if previous:
            yield previous

    def _fitted(self, cells: list[str]) -> list[str] | None:
        """The row with as many cells as the header, or None if it has too few or too many."""
        if len(cells) < self.layout.named_width or "".join(cells[self.width :]).strip():
            return None
        return cells[: self.width] + [""] * (self.width - len(cells))

    def _is_prose(self, number: int, row_above: Sequence[str]) -> bool:
        """Whether this line is part of a note and not a row. Prose has a space after its commas."""
        line = self.lines.between(number, number + 1)
        cells = self._split(line)
        look, usual = self.layout.id_look(cells), self.layout.id_look(row_above)
        if len(cells) < min(2, self.width) or look is None:
            return True
        if cells[self.layout.key].endswith(" ") and cells[1].startswith(" ") and not self.layout.spaced:
            return True  # a line of a table within the note: 120 | 80 | 16
        if look == usual and look[0]:
            return False
        if len(cells) < self.layout.named_width:
            return look != usual or cells[1].startswith(" ")
        return look != usual and cells[1].startswith(" ") and not self.layout.spaced

    def _continue_note(self, at: int, previous: tuple[int, list[str]]) -> int:
        """Add the lines of prose from here on to the unquoted note above. Returns the line after them."""
        first_line, row = previous
        if at == self._after_blank or (self.rejected and self.rejected[-1].line > first_line):
            return at
        prose = []
        for number, line in enumerate(self.lines.since(at), at):
            if line.strip() and not self._is_prose(number, row):
                break
            prose.append(line)
        else:  # the file ends here, perhaps with a footer
            while prose and (not prose[-1].strip() or FOOTER.match(prose[-1].strip())):
                prose.pop()
            if prose and not prose[0].strip() and not self.rejoined:  # it stands apart, and no note has run on
                prose = []
        if text := "".join(prose).rstrip():
            row[self.layout.named_width - 1] += f"\n{text}"
            if first_line not in self.rejoined[-1:]:
                self.rejoined.append(first_line)
        return at + len(prose)

    def _uneven_row(self, at: int, cells: list[str]) -> tuple[list[str] | None, int]:
        """A line with too few or too many cells: the row that it is, if it can be told, and the line after it."""
        line = self.lines.between(at, at + 1)
        if not "".join(cells).strip(" -=_+"):
            self._after_blank = at + 1
            return None, at + 1
        if row := self._fitted(cells):
            return row, at + 1
        parts, notes = line.split(self.separator), self.layout.unquoted_text
        if len(parts) == len(cells) and notes and not self.layout.spaced:
            # An unquoted note can break a row over lines, and its commas, which a space follows, can add cells.
            end = at + 1
            if len(cells) < self.width and len(cells) - 1 in notes and at >= self._searched_to:
                end = self._searched_to = self._next_row(at)
                while end > at + 1 and self.separator not in self.lines.between(end - 1, end):  # perhaps a footer
                    end -= 1
                parts = self.lines.between(at, end).split(self.separator)
            note = min(notes, key=lambda position: abs(position - len(cells) + 1))
            past = note + 1 + len(parts) - self.width
            if past > note and all(part.startswith(" ") for part in parts[note + 1 : past]):
                row = [*parts[:note], self.separator.join(parts[note:past]), *parts[past:]]
                if not any("\n" in cell for cell in row[note + 1 :]):
                    self.rejoined.append(at + 1)
                    return row, end
        reason = f"It has {counted(len(cells), 'cell')} and the header has {self.width}."
        self.rejected.append(Rejection(at + 1, FOOTER_REASON if FOOTER.match(line.strip()) else reason, line))
        return None, at + 1

    def _misquoted_row(self, at: int) -> tuple[list[str] | None, int]:
        """A row whose quotes do not pair up: the row, if it is whole once they are text, and the line after it."""
        end = self._next_row(at)
        text = self.lines.between(at, end)
        if row := self._fitted(self._split(text)):
            self.stray_quotes.append(at + 1)
        else:
            reason = f"A quote does not close, or the row does not have the header's {self.width} cells."
            self.rejected.append(Rejection(at + 1, reason, text))
        return row, end

    def _swallows_rows(self, cells: Sequence[str]) -> bool:
        """Whether an unclosed quote was closed by an inch mark some rows on, which by itself is valid CSV."""
        if len(cells) < 2 or not any("\n" in cell and cell[-1].isdigit() for cell in cells):
            return False
        first, *others = [line.split(self.separator) for line in self.separator.join(cells).split("\n") if line]
        look = self.layout.id_look(first)
        return bool(others) and all(len(row) == len(cells) and self.layout.id_look(row) == look for row in others)

    def _next_row(self, at: int) -> int:
        """The first line after a damaged one that begins as a row does."""
        lines = (self._split(line[:-1]) for line in self.lines.since(at))
        look = self.layout.id_look(next(lines))
        number = at
        for number, cells in enumerate(lines, at + 1):
            if len(cells) >= min(2, self.width) and look and self.layout.id_look(cells) == look:
                return number
            # Prose has a space after its commas, and a full row rarely does.
            if len(cells) == self.width > 1 and not cells[1].startswith(" ") and " " not in cells[self.layout.key]:
                return number
        return number + 1

    def _split(self, row: str) -> list[str]:
        """A damaged row's cells. Only a quote at a cell's very edge counts as one."""
        separator = re.escape(self.separator)
        cell = rf'(?s) *"(.*?)" *{separator}|([^{separator}]*){separator}'
        matches = islice(re.finditer(cell, row + self.separator), self.width + 1)
        return [match[2] if match[1] is None else match[1].replace('""', '"') for match in matches]
