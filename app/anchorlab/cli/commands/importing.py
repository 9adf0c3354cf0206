"""The `import` command."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, get_args

import typer
from sqlalchemy import Connection

from anchorlab.cli.options import CohortName, audited, author, showing_progress, tell, write_table
from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.core.records.merge import has_stays
from anchorlab.core.records.spool import spooling
from anchorlab.core.records.tables import Unit
from anchorlab.ingest.columns.mapping import ImportMapping, Role
from anchorlab.ingest.read import ReadOptions, read_query, read_records
from anchorlab.ingest.source.files import UTF8
from anchorlab.services.base.workspace import open_workspace
from anchorlab.services.cohorts.cohorts import cohort_if_any
from anchorlab.services.cohorts.ledger import check_not_erased
from anchorlab.services.imports.add_records import add_in_turn, add_records, known_times, preview_changes, settings_for
from anchorlab.services.imports.changes import Changes
from anchorlab.services.imports.identifiers import stored_identifiers
from anchorlab.services.imports.language_fit import evident_languages
from anchorlab.services.imports.outcome import ImportReport, report_of
from anchorlab.services.imports.rejected_rows import without_erased_patients
from anchorlab.services.imports.saved_mappings import mapping_file, save_mapping
from anchorlab.store.accounts import AccessScope
from anchorlab.store.cohorts import Cohort
from anchorlab.store.engine.database import now

app = typer.Typer()


@app.command("import")
def import_(
    cohort: CohortName,
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, folders or archives.")] = None,
    language: Annotated[str, typer.Option(help="The notes' languages, such as en or en,no.")] = "",
    unit: Annotated[Unit | None, typer.Option(help="What a new cohort ranks. By default, each patient.")] = None,
    mapping: Annotated[Path | None, typer.Option(help="A saved mapping, which gives each column's role.")] = None,
    mapping_out: Annotated[Path | None, typer.Option("--save-mapping", help="Write the mapping that was used.")] = None,
    day_first: Annotated[bool, typer.Option("--day-first", help="01/02/2024 is in February.")] = False,
    month_first: Annotated[bool, typer.Option("--month-first", help="01/02/2024 is in January.")] = False,
    encoding: Annotated[str, typer.Option(help="The encoding of text files, such as windows-1252.")] = UTF8,
    header_line: Annotated[int | None, typer.Option(min=0, help="The line of the column names; 0 for none.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="A column's role, as in nr=patient_id. Repeat it.")] = None,
    fill_down: Annotated[bool, typer.Option("--fill-down", help="A row without an id is the patient's above.")] = False,
    each_row: Annotated[bool, typer.Option("--each-row-a-patient", help="For a table that has no ids.")] = False,
    time_zone: Annotated[str, typer.Option(help="The hospital's time zone, such as Europe/Oslo.")] = "",
    only_add: Annotated[bool, typer.Option("--only-add", help="Take no file for a correction of another.")] = False,
    bring_back: Annotated[bool, typer.Option("--bring-back-erased", help="Import erased patients again.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before removing records.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    database_url: Annotated[str, typer.Option(help="A database to read from, in place of files.")] = "",
    query: Annotated[str, typer.Option(help="The SELECT to run there.")] = "",
    rejected: Annotated[Path | None, typer.Option(help="Write the rejected rows to this CSV file.")] = None,
) -> None:
    """Add records to a cohort, which is created if it is new. Nothing changes unless all of it succeeds."""
    if day_first and month_first:
        raise UserError("Give either --day-first or --month-first, not both.")
    if bool(database_url) != bool(query) or bool(paths) == bool(query):
        raise UserError("Give either the files to import, or both --database-url and --query.")
    _check_not_input(paths or [], [mapping_out, rejected])
    workspace, began = open_workspace(), now()
    base = cohort_if_any(workspace, cohort)
    settings = settings_for(workspace, base, cohort, language.replace(",", " ").split(), unit, time_zone)
    options = ReadOptions(
        mapping=ImportMapping.load(mapping) if mapping else None,
        day_first=day_first or (False if month_first else None),
        encoding=encoding,
        header_line=header_line,
        roles=dict(map(_column_role, role or [])),
        fill_down=fill_down,
        each_row_a_patient=each_row,
        time_zones=settings.time_zones,
        known_times=known_times(workspace, base),
    )
    action = "previewed an import" if dry_run else "imported records"
    with audited(workspace, action, base) as entry, spooling(workspace.home):
        entry.detail = "" if base else f"as the new cohort “{cohort}”"
        with showing_progress() as progress:
            if paths:
                reading = read_records(paths, options, lambda step: progress(step, 0))
            else:
                progress("Running the query", 0)
                reading = read_query(database_url, query, options)
        if not bring_back:
            reading = without_erased_patients(workspace, base, reading)
        if not (base or language) and (languages := evident_languages(reading.records.notes.text, settings)):
            if languages != settings.languages:
                reading.notices.append(f"The notes were read as {', '.join(languages)}. To choose, give --language.")
            settings = replace(settings, languages=languages)
        if mapping_out:
            mapping_out.write_bytes(mapping_file(reading.mapping))
        if rejected:
            rejected.touch(mode=0o600)
            write_table(rejected, "Rejected", reading.rejected)
        preview = partial(
            preview_changes, workspace, base, settings, reading.records, reading.origins, only_add, bring_back
        )
        if dry_run:
            changes = preview()
            _tell_report(report_of(reading), rejected)
            for notice in changes.notices:
                tell(notice)
            print(changes.summary(done=False))
            return
        if base and not yes and sys.stdin.isatty():
            _confirm_removal(preview())

        def finish(db: Connection, published: Cohort) -> None:
            check_not_erased(workspace, published, reading.records, began)
            save_mapping(db, published.id, reading.mapping)

        add = partial(
            add_records,
            workspace,
            records=reading.records,
            finish=finish,
            origins=reading.origins,
            author=author(),
            only_adds=only_add,
            brings_back_erased=bring_back,
        )
        with showing_progress() as progress:
            imported = add_in_turn(workspace, base, settings, partial(add, progress=progress))
        entry.place = AccessScope(imported.cohort.id, imported.cohort.name)
    report = report_of(reading, imported)
    _tell_report(report, rejected)
    if not base and not unit and has_stays(reading.records):
        tell("Each patient is ranked once, over all their stays. To rank stays, import a new cohort with --unit stay.")
    if base and (identifiers := stored_identifiers(workspace, imported.cohort)):
        names = ", ".join(column.name for column in identifiers)
        tell(f"The cohort holds identifying columns: {names}. `anchorlab cohort remove-identifiers` removes them.")
    tell(report.outcome)
    totals = (f"{imported.cohort.counts[noun]:,} {noun}" for noun in ("patients", "notes", "events"))
    print(f"{imported.cohort.name}: {', '.join(totals)}")


def _confirm_removal(changes: Changes) -> None:
    if any(changes.removed.values()):
        for notice in changes.notices:
            tell(notice)
        tell("With --only-add, the rows that a file lacks stay.")
        typer.confirm(f"{changes.summary(done=False)} Go ahead?", abort=True, err=True)


def _column_role(written: str) -> tuple[str, Role]:
    column, _, name = written.rpartition("=")
    for role in get_args(Role):
        if column and role == name.strip():
            return column, role
    raise UserError(f"“{written}” is not COLUMN=ROLE, where the role is one of: {', '.join(get_args(Role))}.")


def _check_not_input(paths: list[Path], outputs: list[Path | None]) -> None:
    for output in filter(None, outputs):
        if any(output.resolve().is_relative_to(path.resolve()) for path in paths):
            raise UserError(f"{output} is among the files to import. Write it somewhere else.")


def _tell_report(report: ImportReport, rejected_file: Path | None) -> None:
    for table in report.tables:
        unused = f" Not used: {', '.join(table.unused_columns)}." if table.unused_columns else ""
        tell(f"{table.name} ({table.kind}): loaded {table.rows_loaded:,} of {counted(table.rows_read, 'row')}.{unused}")
        for line, text in table.skipped:
            tell(f"  Skipped line {line}: {text}")
    if report.rejected:
        where = f"They are in {rejected_file}." if rejected_file else "To keep them, add --rejected FILE."
        tell(f"Rejected {counted(report.rejected, 'row')}. {where}")
        for cause in report.causes:
            tell(f"  {cause.rows:,} in {cause.file}, line {cause.lines}: {cause.reason}")
        if report.other_rejected:
            tell(f"  {report.other_rejected:,} for other causes or in other files.")
    for notice in report.notices:
        tell(notice)
