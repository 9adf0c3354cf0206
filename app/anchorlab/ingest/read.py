"""Read files into records, or show how they would be read: the interface of this layer."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from anchorlab.core.errors import UserError
from anchorlab.core.records.tables import Records, SourceTable
from anchorlab.ingest.columns.apply import lacks_column, load_table, missing_column
from anchorlab.ingest.columns.collect import Collection, TableReport
from anchorlab.ingest.columns.direct_identifiers import identifier_columns
from anchorlab.ingest.columns.guess import guess_mapping
from anchorlab.ingest.columns.id_columns import (
    is_guessed_by_values,
    row_counters,
    shared_note_ids,
    shared_stay_ids,
    why_not_patients,
)
from anchorlab.ingest.columns.label_tables import holds_labels
from anchorlab.ingest.columns.mapping import LEFT_OUT, NO_ID, NOTE_DETAILS, NOTE_TEXT, ImportMapping, Role, TableMapping
from anchorlab.ingest.detect import REMEDY, Survey, survey
from anchorlab.ingest.formats import letters
from anchorlab.ingest.formats.registry import DATA_MODELS, DataModel, Progress
from anchorlab.ingest.formats.sql import run_query
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.files import UTF8, EncodingError, checked_encoding
from anchorlab.ingest.source.header import Header, HeaderChoice
from anchorlab.ingest.source.table import FoundTable, Table
from anchorlab.ingest.values.centuries import KnownTimes
from anchorlab.ingest.values.footers import footers
from anchorlab.ingest.values.ids import FOOTER_REASON, patient_ids

__all__ = [
    "ReadOptions", "ReadResult", "TablePreview", "TableReport", "preview", "read_query", "read_records", "read_table",
]  # fmt: skip

SHOWN_ROWS = 8
SHOWN_CHARACTERS = 300
NOTICE = "notice"  # the kind of a preview whose name is a sentence about files that are left out
_LABELS = "it holds labels, which a model must not learn from as if they were records. Import it as labels"


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about the files. The rest is guessed."""

    mapping: ImportMapping | None = None
    day_first: bool | None = None
    encoding: str = UTF8
    header_lines: Mapping[str, int] = field(default_factory=dict)  # by table; 0 for no header
    time_zones: Sequence[str] = ()  # those that the cohort can be in; none if that is open
    known_times: KnownTimes | None = None  # asked for only if there are two-digit years
    # These apply to every table that they can, and go before the mapping.
    header_line: int | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)  # by column
    fill_down: bool = False
    each_row_a_patient: bool = False


@dataclass(frozen=True)
class TablePreview:
    """How a table, or the files of a standard format, would be read."""

    name: str
    kind: str
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    mapping: TableMapping | None = None  # None for a standard format, whose roles are fixed
    header: Header | None = None
    footers: list[tuple[int, str]] = field(default_factory=list)  # those among the rows that were read
    identifiers: list[str] = field(default_factory=list)  # the columns that name or locate a person
    gappy_columns: list[str] = field(default_factory=list)  # filled on the first row, and blank on some below
    left_out_because: str = ""


@dataclass(frozen=True)
class ReadResult:
    """The records of an import, with an account of where they came from and of all that was not loaded."""

    records: Records
    mapping: ImportMapping
    tables: list[TableReport]
    rejected: pd.DataFrame  # file, line, reason, content
    notices: list[str]
    origins: list[SourceTable]


@dataclass(frozen=True)
class _PlainTable:
    """A table that belongs to no data model, with what its beginning suggests."""

    table: FoundTable
    given: TableMapping | None
    guessed: TableMapping
    left_out_because: str


DEFAULTS = ReadOptions()


def read_records(
    paths: Sequence[Path], options: ReadOptions = DEFAULTS, progress: Progress = lambda _: None
) -> ReadResult:
    """Read files, folders and archives. `progress` is told each step, and may raise to cancel."""
    progress("Looking at the files")
    return _read(_survey(paths, options), options, progress)


def read_query(url: str, query: str, options: ReadOptions = DEFAULTS) -> ReadResult:
    """Read the result of a SQL query as one table."""
    return _read(Survey([FoundTable.whole(run_query(url, query), named=True)]), options, lambda _: None)


def preview(paths: Sequence[Path], options: ReadOptions = DEFAULTS) -> list[TablePreview]:
    """What each file would be taken as, judged by its beginning."""
    surveyed = _survey(paths, options)
    standard, plain = _sorted_tables(surveyed.tables, options)
    previews = [_table_preview(table) for table in plain]
    previews += [TablePreview(table.head.name, kind) for tables in standard.values() for table, kind in tables]
    for kind, (_, files) in surveyed.record_files.items():
        previews += [TablePreview(file.name, kind) for file in files]
    if not previews:
        raise _nothing_to_read(surveyed.notices)
    return previews + [TablePreview(notice, NOTICE) for notice in surveyed.notices]


def read_table(
    path: Path, expected: Sequence[str] = (), by_line: bool = False, encoding: str | None = None
) -> pd.DataFrame:
    """The one table in a file, all text, under normalised headers. A damaged row is an error.

    The `expected` column names help to find the header. `by_line` indexes the rows by their line numbers. Give an
    `encoding` where the user can choose one, so that a refusal says how.
    """
    headers = HeaderChoice(expected=frozenset(expected))
    try:
        table = _only_table(path, survey([path], checked_encoding(encoding or UTF8), headers).tables)
    except EncodingError as error:
        if encoding:
            raise
        raise UserError(f"{error.cause} Save it as “CSV UTF-8”, or as an Excel workbook.") from error
    for line, reason, _ in table.rejected:
        if reason != FOOTER_REASON:
            raise UserError(f"Line {line} of {table.name} is damaged. {reason} Correct it and try again.")
    return table.rows if by_line else table.rows.reset_index(drop=True)


def _only_table(path: Path, candidates: list[FoundTable]) -> Table:
    with_ids = [
        table for table in candidates if not column_names.IDS.isdisjoint(map(column_names.key, table.head.columns))
    ]
    tables = with_ids or candidates
    if len(tables) != 1:
        held = ", ".join(table.head.name for table in tables) or "none"
        raise UserError(
            f"{path.name} must hold one table, but holds {held}. Save the table by itself, as CSV or Excel."
        )
    return tables[0].load()


def _survey(paths: Sequence[Path], options: ReadOptions) -> Survey:
    mapped = [column for table in (options.mapping.tables if options.mapping else ()) for column in table.roles]
    expected = frozenset(map(column_names.normalise, [*mapped, *options.roles]))
    return survey(
        paths, checked_encoding(options.encoding), HeaderChoice(options.header_lines, options.header_line, expected)
    )


def _sorted_tables(
    tables: list[FoundTable], options: ReadOptions
) -> tuple[dict[DataModel, list[tuple[FoundTable, str]]], list[_PlainTable]]:
    """The tables of each data model, with their kinds; and the others."""
    standard = {}
    for model in DATA_MODELS:
        kinds = list(zip(tables, model.table_kinds([table.head.columns for table in tables]), strict=True))
        standard[model] = [(table, kind) for table, kind in kinds if kind]
        tables = [table for table, kind in kinds if not kind]
    if unknown := set(map(column_names.normalise, options.roles)).difference(*(table.head.columns for table in tables)):
        raise UserError(f"No table has a column {min(unknown)} to give a role to. Check its spelling.")
    stay_ids = shared_stay_ids([table.head for table in tables])
    givens = [_given(table.head, options, stay_ids) for table in tables]
    guesses = [(table.head, guess_mapping(table.head, given)) for table, given in zip(tables, givens, strict=True)]
    # Some roles show only beside the other tables.
    corrections: list[tuple[int, str, Role]] = [(*place, "note_id") for place in shared_note_ids(guesses).items()]
    corrections += [(*place, "ignore") for place in row_counters(guesses).items()]
    for number, column, role in corrections:
        head, known = tables[number].head, givens[number] or TableMapping(roles={})
        givens[number] = known.model_copy(update={"roles": {column: role} | known.roles})
        guesses[number] = head, guess_mapping(head, givens[number])
    plain = []
    for number, (table, given) in enumerate(zip(tables, givens, strict=True)):
        guessed, reason = guesses[number][1], None
        if guessed.kind == LEFT_OUT:
            reason = _LABELS if holds_labels(table.head) else given and "the mapping ignores it"
        elif not (given and given.having("patient_id")):
            reason = why_not_patients(table.head, guessed, guesses[:number] + guesses[number + 1 :])
        if reason:
            guessed = TableMapping(name=table.head.name, roles=dict.fromkeys(table.head.columns, "ignore"))
        plain.append(_PlainTable(table, given, guessed, reason or ""))
    return {model: claimed for model, claimed in standard.items() if claimed}, plain


def _given(table: Table, options: ReadOptions, stay_ids: tuple[str, ...]) -> TableMapping | None:
    """What is known of this table's columns before they are guessed: from the user, and from the other tables."""
    saved = options.mapping.for_table(table.name, table.columns) if options.mapping else None
    roles = {name: role for name, role in TableMapping(roles=dict(options.roles)).roles.items() if name in table.rows}
    stays = [name for name in column_names.ranked(table.columns, stay_ids) if name not in roles]
    if len(stays) > 1 and saved is None and "visit_id" not in roles.values() and not holds_labels(table):
        roles[stays[0]] = "visit_id"
    if not (roles or options.fill_down or options.each_row_a_patient):
        return saved
    given = saved or TableMapping(roles={})
    given = given.model_copy(update={"roles": given.roles | roles, "fill_down": given.fill_down or options.fill_down})
    if options.each_row_a_patient:
        guessed = guess_mapping(table, given)
        if guessed.kind in (NO_ID, NOTE_TEXT) or is_guessed_by_values(guessed):
            return given.model_copy(update={"each_row_a_patient": True})
    return given


def _table_preview(plain: _PlainTable) -> TablePreview:
    table, mapping = plain.table.head, plain.guessed
    ids = mapping.having("patient_id") + mapping.having("visit_id")
    lines = footers(table, patient_ids(table.rows[ids[0]])) if ids else []
    skipped = [(line, ", ".join(filter(None, cells))) for line, *cells in table.rows.loc[lines].itertuples()]
    skipped += [(line, text) for line, reason, text in table.rejected if reason == FOOTER_REASON]
    rows = table.rows.drop(lines)
    blank = rows == ""
    return TablePreview(
        name=table.name,
        kind=mapping.kind,
        columns=table.columns,
        rows=[[cell[:SHOWN_CHARACTERS] for cell in row] for row in rows.head(SHOWN_ROWS).to_numpy()],
        mapping=mapping,
        header=table.header,
        footers=[(line, text[:SHOWN_CHARACTERS]) for line, text in sorted(skipped)[-SHOWN_ROWS:]],
        identifiers=[name for name in identifier_columns(table.rows) if mapping.sources.get(name) != "drug"],
        gappy_columns=[name for name in table.columns if blank[name].any() and not blank[name].iloc[0]],
        left_out_because=plain.left_out_because,
    )


def _read(surveyed: Survey, options: ReadOptions, progress: Progress) -> ReadResult:
    into = Collection(options.day_first, surveyed.data_folders, notices=surveyed.notices)
    into.short_years.known_times = options.known_times
    standard, plain = _sorted_tables(surveyed.tables, options)
    for model, tables in standard.items():
        with into.coming_from(model.name):
            model.read([table for table, _ in tables], into, progress)

    def read_files(kinds: list[str]) -> None:
        for record_format, files in (surveyed.record_files[kind] for kind in kinds):
            with into.coming_from(record_format.kind):
                record_format.read(files, into, progress)

    read_files([kind for kind in surveyed.record_files if kind != letters.KIND])
    mappings = _read_tables(plain, options, into, progress)
    read_files([kind for kind in surveyed.record_files if kind == letters.KIND])  # which are named after those patients
    progress("Joining the records")
    records, origins = into.records(options.time_zones)
    parts = (records.patients, records.notes, records.events, records.hierarchy, records.retractions)
    if all(part.empty for part in parts):
        faults = [f"Line {line} of {name}: {reason}" for name, line, reason, _ in into.rejected[:1]]
        empty = [f"{report.name} has no rows." for report in into.reports if not report.rows_read]
        raise _nothing_to_read(faults + into.notices + empty)
    rejected = pd.DataFrame(into.rejected, columns=["file", "line", "reason", "content"])
    pa.default_memory_pool().release_unused()  # before the index is built
    return ReadResult(records, ImportMapping(tables=mappings), into.reports, rejected, into.notices, origins)


def _read_tables(
    tables: list[_PlainTable], options: ReadOptions, into: Collection, progress: Progress
) -> list[TableMapping]:
    mappings = []
    earlier: dict[str, FoundTable] = {}
    has_notes = any(plain.guessed.having("text") for plain in tables)
    into.expects_note_text = any(plain.guessed.kind == NOTE_TEXT for plain in tables)
    # Tables with only a stay id or a note id come last, when the others have said whose those are.
    for plain in sorted(tables, key=lambda plain: (not plain.guessed.having("patient_id"), not plain.guessed.has_ids)):
        progress(f"Reading {plain.table.head.name}")
        table = plain.table.load()
        is_guessed = plain.left_out_because or table is plain.table.head
        mapping = plain.guessed if is_guessed else guess_mapping(table, plain.given)
        if options.mapping:
            into.notices += _differences(table, options.mapping.for_table(table.name, table.columns))
        missing = None if mapping.kind == NOTE_DETAILS and into.expects_note_text else missing_column(table, mapping)
        is_settled = plain.given is not None and plain.given.roles.keys() == set(table.columns)
        if plain.left_out_because:
            into.notices.append(f"Left out {table.name}: {plain.left_out_because}.")
            mappings.append(mapping)
        elif first := _copy_of(plain.table, table, mapping, earlier):
            into.notices.append(f"Left out {table.name}: it is a copy of {first}.")
        elif missing is None or (is_settled and missing != "patient_id"):
            if is_guessed_by_values(mapping) and not (plain.given and plain.given.having("patient_id")):
                into.notices.append(f"{table.name}: {mapping.having('patient_id')[0]} was taken for the patient id.")
            with into.coming_from(table.name, _fingerprint(plain.table)):
                mappings.append(load_table(table, mapping, into))
            continue
        elif _is_meant_as_records(plain.table) and not (mapping.kind == NOTE_DETAILS and has_notes):
            raise UserError(lacks_column(table, missing))
        else:  # a codebook or a cover sheet, found among the data
            into.notices.append(f"Left out: {lacks_column(table, missing)}")
        into.reports.append(TableReport(table.name, LEFT_OUT, len(table.rows) + len(table.rejected), 0, table.columns))
    return mappings


def _is_meant_as_records(table: FoundTable) -> bool:
    return table.named or bool(column_names.ranked(table.head.columns, ("text", "notetext", "notetype", "source")))


def _fingerprint(table: FoundTable) -> str:
    """A digest of the file's bytes and the sheet's name."""
    if table.file is None:
        return ""
    return hashlib.sha256((table.file.fingerprint + table.head.name.removeprefix(table.file.name)).encode()).hexdigest()


def _copy_of(current: FoundTable, table: Table, mapping: TableMapping, earlier: dict[str, FoundTable]) -> str | None:
    """The name of an earlier table that has the same cells and is read the same way. Adds this one to `earlier`."""
    if table.rows.empty:
        return None
    ends = [rows.to_numpy().tolist() for rows in (table.rows.head(1), table.rows.tail(1))]
    first = earlier.setdefault(repr((mapping.roles, mapping.sources, len(table.rows), ends, table.rejected)), current)
    same = first is not current and first.load().rows.reset_index(drop=True).equals(table.rows.reset_index(drop=True))
    return first.head.name if same else None


def _differences(table: Table, saved: TableMapping | None) -> list[str]:
    if saved is None:
        return [f"The mapping has no table with the columns of {table.name}, so their roles were guessed."]
    changes = {
        "lacks these columns of the mapping": [name for name in saved.roles if name not in table.rows],
        "has columns that are not in the mapping, whose roles were guessed": [
            name for name in table.columns if name not in saved.roles
        ],
    }
    return [f"{table.name} {change}: {', '.join(columns)}." for change, columns in changes.items() if columns]


def _nothing_to_read(causes: list[str]) -> UserError:
    return UserError(" ".join(["No patients, notes or events were found.", *causes[:5], REMEDY]))
