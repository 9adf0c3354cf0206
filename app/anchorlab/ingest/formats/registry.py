"""The formats that are read. A new one is a module in this package and a line in `FORMATS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from anchorlab.ingest.columns.collect import Collection
from anchorlab.ingest.formats import (
    anchor_explorer,
    csv,
    excel,
    json,
    json_tables,
    letters,
    omop,
    parquet,
    sas_spss_stata,
)
from anchorlab.ingest.formats.fhir.resources import is_fhir, read_fhir
from anchorlab.ingest.source.files import File
from anchorlab.ingest.source.header import HeaderChoice
from anchorlab.ingest.source.table import FoundTable

Progress: TypeAlias = Callable[[str], None]


@dataclass(frozen=True)
class TableFormat:
    """Files that hold tables, whose columns are then given roles. `find_tables` may add notices to its list."""

    recognises: Callable[[File], bool]
    find_tables: Callable[[File, HeaderChoice, list[str]], list[FoundTable]]


@dataclass(frozen=True)
class RecordFormat:
    """Files that say by themselves what their records are. All those with one `read` are given to it together."""

    kind: str  # in words for the user
    recognises: Callable[[File], bool]
    read: Callable[[list[File], Collection, Progress], None]


@dataclass(frozen=True)
class UnreadFormat:
    """Files that are known and cannot be read."""

    what: str  # follows "notes.hl7 is"
    recognises: Callable[[File], bool]


@dataclass(frozen=True)
class DataModel:
    """Tables, in any format, whose columns have fixed meanings."""

    name: str
    table_kinds: Callable[[list[list[str]]], list[str | None]]  # by each table's columns; None if it is not its own
    read: Callable[[list[FoundTable], Collection, Progress], None]


def _begins(pattern: str) -> Callable[[File], bool]:
    return lambda file: re.match(pattern, file.head.text, re.DOTALL) is not None


def _is_binary(file: File) -> bool:
    """Zeros are in every binary format, and in no text once it has been decoded."""
    start = file.start(1024)
    in_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff")) or file.encoding.startswith("utf-16")
    return start.startswith((b"%PDF", b"PK\3\4", excel.OLD_OFFICE)) or (
        not in_utf16 and start.count(0) > max(8, len(start) / 10)
    )


_HL7 = "HL7 v2, which is not read. Ask for the messages as a table, with a row for each report, or as FHIR."
_CDA = "a C-CDA document, which is not read. Ask for the records as FHIR, or for the letters as text, Word or PDF."
_FALSE_WORKBOOK = "a web page or XML that is only called a workbook. Open it in Excel and save it as .xlsx."
_BINARY = "in a format that cannot be read. If it is text, save it as UTF-8."

# The first that recognises a file takes it.
FORMATS: tuple[TableFormat | RecordFormat | UnreadFormat, ...] = (
    TableFormat(excel.is_workbook, excel.find_tables),
    TableFormat(parquet.is_parquet, parquet.find_tables),
    TableFormat(sas_spss_stata.is_data_set, sas_spss_stata.find_tables),
    RecordFormat(letters.KIND, letters.is_document, letters.read_letters),
    UnreadFormat(_BINARY, _is_binary),
    UnreadFormat(_FALSE_WORKBOOK, lambda file: file.suffix == ".xls" and file.head.text.lstrip().startswith("<")),
    UnreadFormat(_HL7, _begins(r"[\s\v]*(?:MSH|FHS|BHS)\|\^")),
    UnreadFormat(_CDA, _begins(r"\s*(?:<[?!][^>]*>\s*)*<(?:\w+:)?ClinicalDocument\b|\s*<.*?<ClinicalDocument\s")),
    RecordFormat("FHIR resources", lambda file: json.is_json(file) and is_fhir(file.head.text), read_fhir),
    TableFormat(json.is_json, json_tables.find_tables),
    RecordFormat(anchor_explorer.KIND, anchor_explorer.is_anchor_explorer, anchor_explorer.read_visits),
    TableFormat(csv.is_delimited, csv.find_tables),
    RecordFormat(letters.KIND, letters.is_plain_text, letters.read_letters),
)
DATA_MODELS = (DataModel("OMOP", omop.table_kinds, omop.read_omop),)
