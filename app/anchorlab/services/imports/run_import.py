"""Run an import that was prepared in the browser, and keep its report."""

from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Progress
from anchorlab.core.records.merge import has_stays
from anchorlab.core.records.spool import spooling
from anchorlab.core.records.tables import Records
from anchorlab.ingest.read import ReadResult, read_records
from anchorlab.ingest.source.files import EncodingError
from anchorlab.ingest.values.dates import AmbiguousDateError
from anchorlab.services.base.jobs import latest_job
from anchorlab.services.base.spreadsheets import to_csv
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import free_name, get_cohort
from anchorlab.services.cohorts.retention import IMPORT, imports_folder
from anchorlab.services.cohorts.versions import CohortSettings, check_not_cancelled, in_turn
from anchorlab.services.imports.add_records import add_records, known_times, preview_changes, settings_for
from anchorlab.services.imports.language_fit import better_languages
from anchorlab.services.imports.outcome import ImportReport, report_of
from anchorlab.services.imports.plan import Plan, save_plan, stored_plan
from anchorlab.services.imports.rejected_rows import REJECTED_ROWS, without_erased_patients
from anchorlab.services.imports.saved_mappings import save_mapping
from anchorlab.services.imports.uploads import gone, list_imports, uploaded_paths
from anchorlab.store import imports, jobs
from anchorlab.store.accounts import make_owner
from anchorlab.store.cohorts import Cohort
from anchorlab.store.files import writing_whole
from anchorlab.store.imports import Import


def queue_import(workspace: Workspace, draft: Import, plan: Plan) -> None:
    """Save the plan and ask a worker to carry it out."""
    if not uploaded_paths(workspace, draft):
        raise UserError("There is nothing to import yet. Add your files first.")
    base = get_cohort(workspace, draft.cohort_id) if draft.cohort_id else None
    _settings(workspace, base, plan)  # so that a mistyped language or zone is refused at once
    with workspace.write() as db:
        if base is None:
            free_name(db, plan.name)
        save_plan(workspace, draft, plan.model_copy(update={"problem": ""}))
        jobs.enqueue(db, IMPORT, draft.id, draft.cohort_id, "long")


def run_import(workspace: Workspace, import_id: int, progress: Progress) -> None:
    """Carry out an import. A question or a fault can quote a record, so it goes into the plan, not the database."""
    for draft in list_imports(workspace, id=import_id, done=False):
        plan = stored_plan(workspace, draft)
        try:
            with spooling(workspace.home):
                _run(workspace, draft, plan, progress)
        except AmbiguousDateError as error:
            plan.date_question = error.question
            save_plan(workspace, draft, plan)
        except EncodingError as error:
            plan.encoding_question = error.cause
            save_plan(workspace, draft, plan)
        except UserError as error:
            plan.problem = str(error)
            save_plan(workspace, draft, plan)
        except FileNotFoundError:
            if list_imports(workspace, id=import_id):  # otherwise an erasure or its user has discarded it meanwhile
                raise


def stored_report(workspace: Workspace, draft: Import) -> ImportReport:
    """The report of an import that is done."""
    return ImportReport.model_validate_json(_kept(workspace, draft, "report.json"))


def rejected_rows(workspace: Workspace, draft: Import) -> bytes:
    """The rejected rows of an import that is done, as CSV."""
    return _kept(workspace, draft, REJECTED_ROWS)


def _run(workspace: Workspace, draft: Import, plan: Plan, progress: Progress) -> None:
    job = latest_job(workspace, IMPORT, draft.id)
    base = get_cohort(workspace, draft.cohort_id) if draft.cohort_id else None
    settings = _settings(workspace, base, plan)
    options = replace(plan.options, time_zones=settings.time_zones, known_times=known_times(workspace, base))
    reading = read_records(uploaded_paths(workspace, draft), options, lambda step: progress(_unnamed(step), 0))
    if not plan.brings_back_erased:
        reading = without_erased_patients(workspace, base, reading)
    if _ask(plan, base, settings, reading.records):
        save_plan(workspace, draft, plan)
        return

    def finish(db: Connection, cohort: Cohort) -> None:
        check_not_cancelled(db, job)
        if not imports.touch_import(db, draft.id, done=True, cohort_id=cohort.id):
            raise gone()
        save_mapping(db, cohort.id, reading.mapping)
        if base is None:
            make_owner(db, cohort.id, draft.author)

    def add_to(cohort: Cohort | None) -> None:
        if not list_imports(workspace, id=draft.id):  # the change that got in first was an erasure
            return
        settings = _settings(workspace, cohort, plan)
        if cohort and _ask_to_confirm(workspace, plan, cohort, settings, reading):
            save_plan(workspace, draft, plan)
            return
        folder = imports_folder(workspace) / draft.folder
        (folder / REJECTED_ROWS).write_bytes(to_csv(reading.rejected))
        _save_report(folder, report_of(reading))  # now, so that no kill can leave a finished import without one
        imported = add_records(
            workspace, cohort, settings, reading.records, progress, finish,
            origins=reading.origins, author=draft.author, only_adds=plan.only_adds,
            brings_back_erased=plan.brings_back_erased,
        )  # fmt: skip
        _save_report(folder, report_of(reading, imported))

    if base:
        in_turn(workspace, base, add_to)
    else:
        add_to(None)


def _settings(workspace: Workspace, base: Cohort | None, plan: Plan) -> CohortSettings:
    return settings_for(workspace, base, plan.name, plan.languages, None if base else plan.unit, plan.time_zone)


def _ask_to_confirm(
    workspace: Workspace, plan: Plan, base: Cohort, settings: CohortSettings, reading: ReadResult
) -> bool:
    """Put what would be replaced, removed or left out into the plan. False if nothing would, or it was seen."""
    changes = preview_changes(
        workspace, base, settings, reading.records, reading.origins, plan.only_adds, plan.brings_back_erased
    )
    sentences = [changes.summary(done=False), *changes.notices]
    takes_away = any(changes.replaced.values()) or any(changes.removed.values())
    if sentences == plan.changes or not (takes_away or changes.erased):
        return False
    plan.changes, plan.asks_only_adds = sentences, takes_away or plan.only_adds
    plan.asks_erased = bool(changes.erased) or plan.brings_back_erased
    return True


def _ask(plan: Plan, base: Cohort | None, settings: CohortSettings, records: Records) -> bool:
    """Put the questions that these records raise into the plan. False if there are none."""
    open_unit = base is None and plan.unit is None and has_stays(records)
    plan.asks_unit |= open_unit
    if not plan.languages and (better := better_languages(records.notes.text, settings)):
        plan.asks_languages, plan.languages = True, [*base.languages, *better] if base else better
        return True
    return open_unit


def _unnamed(step: str) -> str:
    """A step without its file's name, because it is kept in the database and a file can be named after a patient."""
    return "Reading the files" if step.startswith("Reading") else step


def _save_report(folder: Path, report: ImportReport) -> None:
    with writing_whole(folder / "report.json") as file:
        file.write_text(report.model_dump_json(), "utf-8")


def _kept(workspace: Workspace, draft: Import, name: str) -> bytes:
    try:
        return (imports_folder(workspace) / draft.folder / name).read_bytes()
    except FileNotFoundError:
        raise gone() from None
