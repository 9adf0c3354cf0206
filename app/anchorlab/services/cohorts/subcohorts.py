"""Copy some of a cohort's patients or stays into a new cohort."""

from dataclasses import replace

import pandas as pd
from sqlalchemy import Connection

from anchorlab.core.arrays import Ints
from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.records.editing import with_import
from anchorlab.core.records.log import Log
from anchorlab.core.records.merge import only_rows
from anchorlab.core.records.spool import spooling
from anchorlab.core.records.tables import IDS
from anchorlab.services.base.jobs import latest_job
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import free_name, get_cohort
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.patient_sets import Selection, get_selection, save_selection
from anchorlab.services.cohorts.versions import (
    CohortSettings,
    Finish,
    check_not_cancelled,
    publish_version,
    stored_records,
    unchanged,
)
from anchorlab.store import cohorts as store
from anchorlab.store import imports, jobs
from anchorlab.store.accounts import make_owner
from anchorlab.store.cohorts import Cohort, SubcohortRequest
from anchorlab.store.log_entries import StoredLog

SUBCOHORT = "subcohort"  # the kind of job


def make_subcohort(
    workspace: Workspace,
    parent: Cohort,
    name: str,
    rows: Ints,
    progress: Progress = no_progress,
    finish: Finish | None = None,
) -> Cohort:
    """Copy these rows into a new cohort. Later imports into the parent do not reach it, but erasures do."""
    with workspace.read() as db:
        settings = replace(CohortSettings.of(parent), name=_checked(db, parent, name, rows))
    progress("Copying the records", 0)
    ids = pd.DataFrame(map(open_index(workspace, parent).index.ids_of, rows), columns=list(IDS), dtype="str")

    def link(db: Connection, made: Cohort) -> None:
        unchanged(db, parent)  # or it could bring back a patient who has just been erased
        store.add_lineage(db, made.id, parent.id)
        imports.set_mapped_tables(db, made.id, imports.mapped_tables(db, parent.id))
        if finish:
            finish(db, made)

    with spooling(workspace.home):
        records = only_rows(stored_records(workspace, parent), ids if parent.unit == "stay" else ids[["patient_id"]])
        return publish_version(workspace, None, settings, StoredLog(), with_import(Log(), records)[0], progress, link)


def request_subcohort(workspace: Workspace, parent: Cohort, name: str, rows: Ints, author: str) -> SubcohortRequest:
    """Have a worker make the sub-cohort."""
    selection = save_selection(workspace, parent, Selection(name, rows))
    with workspace.write() as db:
        request = store.add_request(db, parent.id, _checked(db, parent, name, rows), selection, author)
        jobs.enqueue(db, SUBCOHORT, request.id, parent.id, "long")
    return request


def get_request(workspace: Workspace, parent: Cohort, request_id: int) -> SubcohortRequest:
    """The parent's request that has this id, which must exist."""
    with workspace.read() as db:
        request = store.get_request(db, request_id)
    if request is None or request.cohort_id != parent.id:
        raise NotFoundError("No such sub-cohort is being made. Save the list again.")
    return request


def run_request(workspace: Workspace, request_id: int, progress: Progress) -> None:
    """The job that `request_subcohort` queues."""
    with workspace.read() as db:
        request = store.get_request(db, request_id)
    if request is None or request.made_id:
        return
    job, parent = latest_job(workspace, SUBCOHORT, request_id), get_cohort(workspace, request.cohort_id)

    def finish(db: Connection, made: Cohort) -> None:
        check_not_cancelled(db, job)
        store.fulfil_request(db, request_id, made.id)
        make_owner(db, made.id, request.author)

    rows = get_selection(workspace, parent, request.selection).rows
    make_subcohort(workspace, parent, request.name, rows, progress, finish)


def _checked(db: Connection, parent: Cohort, name: str, rows: Ints) -> str:
    if not len(rows):
        raise UserError(f"This list holds no {parent.unit}. Loosen its filters.")
    return free_name(db, name)
