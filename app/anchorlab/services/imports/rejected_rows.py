"""Keep erased patients out of the rejected rows and the reports that imports leave behind.

A rejected row can be damaged in any way, so nothing says for sure whose it is. Where the files name an erased patient
at all, the cells of every rejected row are withheld.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from anchorlab.core.records.editing import without_ids
from anchorlab.core.records.merge import distinct
from anchorlab.ingest.read import ReadResult
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.ledger import erasure_test
from anchorlab.services.cohorts.retention import imports_folder
from anchorlab.services.imports.uploads import list_imports
from anchorlab.store.cohorts import Cohort

REJECTED_ROWS = "rejected.csv"  # in an import's folder
_CELL = re.compile(r'[^,;|"\t\r\n]+')
_REFERENCE = re.compile(r'(?:Patient/|urn:uuid:)([^"/]+)')  # in FHIR
_WORDS = (re.compile(r"[\w-]+"), re.compile(r"[^\W_]+"))
_WITHHELD = (
    "These files name an erased patient, and a rejected row could be theirs, so the cells of the rejected rows are not "
    "kept. Look them up in your files by their lines."
)


def without_erased_patients(workspace: Workspace, cohort: Cohort | None, reading: ReadResult) -> ReadResult:
    """The reading, with an account that holds nothing of the cohort's erased patients. Its records are unchanged."""
    if cohort is None or not (erased := _erased_in(workspace, cohort, reading)):
        return reading
    files = {table.name for table in reading.tables}.union(reading.rejected.file)
    renamed = {name: unnamed for name in files if (unnamed := without_ids(name, erased)) != name}

    def unnamed_in(text: str) -> str:
        for name in sorted(renamed, key=len, reverse=True):
            text = text.replace(name, renamed[name])
        return re.sub("“[^”]*”", lambda quoted: without_ids(quoted[0], erased), text)

    rejected = reading.rejected.assign(
        content="", **{c: reading.rejected[c].map(unnamed_in) for c in ("file", "reason")}
    )
    tables = [replace(table, name=unnamed_in(table.name), skipped=[]) for table in reading.tables]
    mapped = [table.model_copy(update={"name": unnamed_in(table.name)}) for table in reading.mapping.tables]
    notices = [*map(unnamed_in, reading.notices), *([_WITHHELD] if len(rejected) else [])]
    mapping = reading.mapping.model_copy(update={"tables": mapped})
    return replace(reading, rejected=rejected, tables=tables, mapping=mapping, notices=notices)


def named_in_rejected_rows(workspace: Workspace, cohorts: Iterable[Cohort], patient_ids: Collection[str]) -> set[str]:
    """Those of the ids that fill a cell of a rejected row that these cohorts still keep."""
    named = set[str]()
    for draft in (draft for cohort in cohorts for draft in list_imports(workspace, cohort_id=cohort.id)):
        with suppress(FileNotFoundError):
            rows = pd.read_csv(imports_folder(workspace) / draft.folder / REJECTED_ROWS, dtype="str", na_filter=False)
            named |= _found(rows.content, _CELL, _REFERENCE).intersection(patient_ids)
    return named


def _erased_in(workspace: Workspace, cohort: Cohort, reading: ReadResult) -> set[str]:
    """The ids of the erased patients whom the files name, as they write them: perhaps with other leading zeros."""
    if not (was_erased := erasure_test(workspace, cohort)):
        return set()
    records, held = reading.records, set(open_index(workspace, cohort).index.patient_ids)
    parts = (records.patients, records.notes, records.events, records.retractions)
    named = set(distinct(*(part[["patient_id"]] for part in parts)).patient_id.tolist())
    for column in (reading.rejected.content, reading.rejected.file.drop_duplicates()):
        named |= _found(column, _CELL, _REFERENCE, *_WORDS)
    widths = {0, *(len(own) for own in held if own.startswith("0"))}

    def is_erased(written: str) -> bool:
        spellings = {written, *(written.lstrip("0").zfill(width) for width in widths if written.isdecimal())}
        return any(map(was_erased, spellings - held))

    return set(filter(is_erased, named - held))


def _found(texts: Iterable[str], *patterns: re.Pattern[str]) -> set[str]:
    return {part.strip(" '") for text in texts for pattern in patterns for part in pattern.findall(text)}
