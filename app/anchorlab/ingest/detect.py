"""Recognise each file's format from its first bytes, and read no more of it than that takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from anchorlab.core.errors import UserError
from anchorlab.ingest.formats import csv, letters
from anchorlab.ingest.formats.registry import FORMATS, RecordFormat, TableFormat, UnreadFormat
from anchorlab.ingest.source.archives import find_files
from anchorlab.ingest.source.files import UTF8, File, LimitError
from anchorlab.ingest.source.header import HeaderChoice
from anchorlab.ingest.source.table import FoundTable

# A file that is called one of these stops the import if it cannot be read, even when it was only found in a folder.
DATA_SUFFIXES = (*csv.SUFFIXES, ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".ndjson", ".dta", ".sav", ".sas7bdat")
ABOUT_THE_DATA = re.compile(r"(?i)read_?me|licen[cs]e|language|changelog|manifest|sha\d+sums|requirements")
REMEDY = (
    "Give tables (CSV, Excel, Parquet, JSON Lines, SAS, SPSS or Stata), letters (text, Word, RTF or PDF), OMOP, FHIR "
    "or Anchor Explorer XML."
)


@dataclass
class Survey:
    """The files of an import, sorted by what reads them."""

    tables: list[FoundTable] = field(default_factory=list)
    record_files: dict[str, tuple[RecordFormat, list[File]]] = field(default_factory=dict)  # by the format's kind
    data_folders: set[PurePosixPath] = field(default_factory=set)  # those that hold other records than letters
    notices: list[str] = field(default_factory=list)
    unread: dict[str, list[str]] = field(default_factory=dict)  # the names of files, by what they are


def survey(paths: Sequence[Path], encoding: str = UTF8, headers: HeaderChoice | None = None) -> Survey:
    """Look at every file. One that cannot be read is an error if it was meant as data, and otherwise a notice."""
    surveyed = Survey()
    for file in find_files(paths, encoding):
        try:
            _add(file, surveyed, headers or HeaderChoice())
        except UserError as error:
            if _is_meant_as_data(file) or isinstance(error, LimitError):
                raise
            surveyed.notices.append(f"Left out {file.name}: {error}")
        file.forget_head()
    for what, names in surveyed.unread.items():
        others = f" and {len(names) - 1:,} more like it" if len(names) > 1 else ""
        surveyed.notices.append(f"Left out {names[0]}{others}: it is {what}")
    return surveyed


def _is_meant_as_data(file: File) -> bool:
    return file.named or file.suffix in (*DATA_SUFFIXES, *letters.TEXT_SUFFIXES)


def _add(file: File, surveyed: Survey, headers: HeaderChoice) -> None:
    if ABOUT_THE_DATA.fullmatch(file.stem) and file.suffix not in DATA_SUFFIXES:
        surveyed.notices.append(f"Left out {file.name}: by its name it describes the data and holds no records.")
        return
    if not file.start(1024).strip(b" \t\r\n\xef\xbb\xbf") and file.head.whole and not letters.is_plain_text(file):
        if file.named:
            raise UserError(f"{file.name} is empty. Export it again, or leave it out.")
        surveyed.unread.setdefault("empty.", []).append(file.name)
        return
    match next((candidate for candidate in FORMATS if candidate.recognises(file)), None):
        case TableFormat() as table_format:
            if tables := table_format.find_tables(file, headers, surveyed.notices):
                surveyed.tables += tables
                surveyed.data_folders.add(file.folder)
        case RecordFormat() as record_format:
            surveyed.record_files.setdefault(record_format.kind, (record_format, []))[1].append(file)
            if record_format.kind != letters.KIND:
                surveyed.data_folders.add(file.folder)
        case UnreadFormat(what) if _is_meant_as_data(file):
            raise UserError(f"{file.name} is {what}")
        case UnreadFormat(what):
            surveyed.unread.setdefault(what, []).append(file.name)
        case None:
            surveyed.unread.setdefault("neither a table with an id column nor a letter.", []).append(file.name)
