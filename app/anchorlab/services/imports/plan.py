"""Plan how uploaded files are to be read: our guesses, the user's corrections, and the questions that are open."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import pandas as pd
from pydantic import BaseModel, ValidationError

from anchorlab.core.errors import UserError
from anchorlab.core.records.tables import Unit
from anchorlab.ingest.columns.code_sources import code_source
from anchorlab.ingest.columns.mapping import ImportMapping, Role, TableMapping
from anchorlab.ingest.read import NOTICE, ReadOptions, TablePreview, preview
from anchorlab.ingest.source.files import UTF8, EncodingError, checked_encoding
from anchorlab.ingest.source.header import Header
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.imports.saved_mappings import offered_mapping
from anchorlab.services.imports.uploads import check_editable, draft_folder, gone, list_uploads, uploaded_paths
from anchorlab.store.files import writing_whole
from anchorlab.store.imports import Import, touch_import

_ORDERS = {"day": True, "month": False}


class TableGroup(BaseModel):
    """Tables that have the same columns and the same roles, with the beginning of the first."""

    names: list[str]
    kind: str
    rows: list[list[str]]
    mapping: TableMapping | None  # None for a standard format
    remembered: bool  # the roles are those that were saved with the cohort
    header: Header | None = None
    footers: list[tuple[int, str]] = []
    identifiers: list[str] = []
    gappy_columns: list[str] = []
    left_out_because: str = ""

    @property
    def may_fill_down(self) -> bool:
        """Whether some rows lack the id that the rows above them have."""
        ids = (self.mapping.having("patient_id") or self.mapping.having("visit_id")) if self.mapping else []
        return bool(self.mapping and self.mapping.fill_down) or not set(ids).isdisjoint(self.gappy_columns)


class Plan(BaseModel):
    """All that has been guessed, asked and answered about one import."""

    made_from: str = ""  # the uploads, encoding and header lines that the sheets were made from
    uploads: str = ""
    edition: str = ""  # changes with the sheets, so that a form for older ones is not applied to them
    sheets: list[TableGroup] = []
    notices: list[str] = []  # about files that are left out
    name: str = ""
    unit: Unit | None = None
    languages: list[str] = []
    day_first: bool | None = None
    encoding: str = UTF8
    header_lines: dict[str, int] = {}
    time_zone: str = ""
    only_adds: bool = False
    brings_back_erased: bool = False
    asks_only_adds: bool = True  # beside the changes
    asks_erased: bool = False
    asks_unit: bool = False
    asks_languages: bool = False
    date_question: str = ""
    encoding_question: str = ""
    changes: list[str] = []  # what the import would do to the cohort, as it was last shown
    problem: str = ""

    @property
    def options(self) -> ReadOptions:
        """The answers, as the readers take them."""
        tables = [
            sheet.mapping.model_copy(update={"name": name})
            for sheet in self.sheets
            if sheet.mapping
            for name in sheet.names
        ]
        return ReadOptions(ImportMapping(tables=tables), self.day_first, self.encoding, self.header_lines)

    @property
    def needs_unit(self) -> bool:
        """Whether the user must say if patients or stays are to be ranked."""
        mappings = [sheet.mapping for sheet in self.sheets if sheet.mapping]
        return self.asks_unit or any(table.having("patient_id") and table.having("visit_id") for table in mappings)


def stored_plan(workspace: Workspace, draft: Import) -> Plan:
    """The plan as it was last saved, or an empty one."""
    try:
        return Plan.model_validate_json(_file(workspace, draft).read_bytes())
    except FileNotFoundError:
        return Plan()


def save_plan(workspace: Workspace, draft: Import, plan: Plan) -> None:
    """Save the plan beside the uploads. It can quote a record, so it is never in the database."""
    try:
        with writing_whole(_file(workspace, draft)) as file:
            file.write_text(plan.model_dump_json(), "utf-8")
    except FileNotFoundError:
        raise gone() from None


def current_plan(workspace: Workspace, draft: Import) -> Plan:
    """The plan for the files as they now are. Corrections to the tables that have not changed are kept."""
    plan, uploads = stored_plan(workspace, draft), list_uploads(workspace, draft)
    if plan.uploads != repr(uploads):  # the answers were about other files
        plan.uploads, plan.day_first, plan.date_question, plan.changes = repr(uploads), None, "", []
        plan.brings_back_erased = False
        plan.header_lines = {}
    made_from = repr((uploads, plan.encoding, plan.header_lines))
    if plan.made_from == made_from:
        return plan
    saved = offered_mapping(workspace, draft.cohort_id) if draft.cohort_id else ImportMapping()
    plan.made_from, plan.edition, plan.problem, plan.encoding_question = made_from, secrets.token_hex(4), "", ""
    plan.name = plan.name or (uploads[0].name.partition(".")[0][:100] if len(uploads) == 1 else "")
    options = ReadOptions(saved, encoding=plan.encoding, header_lines=plan.header_lines)
    try:
        previews = preview(uploaded_paths(workspace, draft), options) if uploads else []
        plan.notices = [table.name for table in previews if table.kind == NOTICE]
        plan.sheets = _sheets([table for table in previews if table.kind != NOTICE], saved, plan.sheets)
    except EncodingError as error:
        plan.encoding_question = error.cause
    except UserError as error:
        plan.problem = str(error)
    save_plan(workspace, draft, plan)
    return plan


def change_plan(workspace: Workspace, draft: Import, answers: Mapping[str, str], languages: list[str]) -> Plan:
    """Apply the form's answers. The plan has a new edition if the files then had to be looked at again.

    `answers` has `role-2-0` for the first column of the third sheet, `source-2-0` for its codes' source, and
    `header-2`, `fill-2` and `rows-2` for the sheet as a whole.
    """
    check_editable(workspace, draft)
    plan = current_plan(workspace, draft)
    if answers.get("edition") != plan.edition:
        raise UserError("The files have changed since this page was loaded. Reload it.")
    for number, sheet in enumerate(plan.sheets):
        if sheet.mapping:
            sheet.mapping = _corrected(sheet.mapping, number, answers)
            sheet.kind = sheet.mapping.kind
        line = answers.get(f"header-{number}", "")
        if sheet.header and line.isdecimal() and int(line) != sheet.header.line:
            plan.header_lines |= dict.fromkeys(sheet.names, int(line))
    plan.name, plan.languages = answers.get("name", ""), " ".join(languages).replace(",", " ").split()
    plan.unit = next((unit for unit in get_args(Unit) if unit == answers.get("unit")), None)
    plan.day_first = _ORDERS.get(answers.get("first", ""))
    plan.time_zone, plan.only_adds = answers.get("time_zone", "").strip(), "only_adds" in answers
    plan.brings_back_erased = "brings_back_erased" in answers
    plan.encoding = checked_encoding(answers.get("encoding", plan.encoding))
    save_plan(workspace, draft, plan)
    with workspace.write() as db:
        touch_import(db, draft.id)
    return current_plan(workspace, draft)


def _corrected(mapping: TableMapping, sheet_number: int, answers: Mapping[str, str]) -> TableMapping:
    roles, sources = {}, {}
    for number, (column, role) in enumerate(mapping.roles.items()):
        roles[column] = answers.get(f"role-{sheet_number}-{number}", role)
        source = answers.get(f"source-{sheet_number}-{number}", mapping.sources.get(column, "")).strip()
        if source and roles[column] in ("code", "value"):
            sources[column] = source
    fill_down = f"fill-{sheet_number}" in answers
    each_row = f"rows-{sheet_number}" in answers and "patient_id" not in roles.values()
    try:
        return TableMapping.model_validate(
            {"roles": roles, "sources": sources, "fill_down": fill_down, "each_row_a_patient": each_row}
        )
    except ValidationError:
        raise UserError(f"A column's role must be one of: {', '.join(get_args(Role))}.") from None


def _sheets(previews: list[TablePreview], saved: ImportMapping, earlier: list[TableGroup]) -> list[TableGroup]:
    corrected = {name: sheet.mapping for sheet in earlier for name in sheet.names if sheet.mapping}
    sheets: dict[str, TableGroup] = {}
    for table in previews:
        entry = saved.for_table(table.name, table.columns) if table.mapping else None
        mapping = _proposed(table, entry)
        if table.name in corrected and list(corrected[table.name].roles) == table.columns:
            mapping = corrected[table.name]
        sheet = TableGroup(
            names=[],
            kind=mapping.kind if mapping else table.kind,
            rows=table.rows,
            mapping=mapping,
            remembered=entry is not None,
            header=table.header,
            footers=table.footers,
            identifiers=table.identifiers,
            gappy_columns=table.gappy_columns,
            left_out_because=table.left_out_because,
        )
        alike = (sheet.kind, mapping, table.header and table.header.line)
        sheets.setdefault(repr(alike), sheet).names.append(table.name)
    return list(sheets.values())


def _proposed(table: TablePreview, entry: TableMapping | None) -> TableMapping | None:
    """The roles to show. Neither the order of day and month nor the keeping of names is taken over unasked."""
    if table.mapping is None:
        return None
    names = set(table.identifiers).difference(table.mapping.having("patient_id", "visit_id"))
    roles = table.mapping.roles | dict.fromkeys(names, "ignore")
    sources = table.mapping.sources | _renamed(table, entry)
    return table.mapping.model_copy(update={"name": "", "roles": roles, "sources": sources, "day_first": None})


def _renamed(table: TablePreview, entry: TableMapping | None) -> dict[str, str]:
    """procedures.csv can have the columns of diagnoses.csv, and must not take over the source of its codes."""
    if entry is None:
        return {}
    sources = {}
    for column in set(entry.having("code")) & set(table.columns):
        values = pd.Series([row[table.columns.index(column)] for row in table.rows], dtype="str")
        source, earlier_source = (code_source(column, values, name) for name in (table.name, entry.name))
        if source != earlier_source:
            sources[column] = source
    return sources


def _file(workspace: Workspace, draft: Import) -> Path:
    return draft_folder(workspace, draft) / "plan.json"
