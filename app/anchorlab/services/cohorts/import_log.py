"""List a cohort's imports, take one back, and remove columns that should not have been imported."""

from collections.abc import Collection

import numpy as np
from sqlalchemy import Connection

from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.records.editing import without_columns, without_import
from anchorlab.services.base.jobs import latest_job
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.versions import (
    CohortSettings,
    check_not_cancelled,
    in_turn,
    publish_version,
    stored_log,
)
from anchorlab.store import cohorts, jobs, log_entries, records
from anchorlab.store.cohorts import Cohort
from anchorlab.store.engine.wiping import rewrite_database, wipe_last_copies
from anchorlab.store.jobs import Job
from anchorlab.store.log_entries import EntrySummary

TAKE_BACK = "take_back"  # the kind of job; its subject is the entry of the log


def logged_imports(workspace: Workspace, cohort: Cohort) -> list[EntrySummary]:
    """The cohort's imports, oldest first, with those that were taken back."""
    with workspace.read() as db:
        return log_entries.list_entries(db, cohort.id)


def import_to_take_back(workspace: Workspace, cohort: Cohort, number: int) -> EntrySummary:
    """The import with this number, unless it cannot be taken back."""
    standing = {entry.number: entry for entry in logged_imports(workspace, cohort) if not entry.taken_back}
    if number not in standing:
        raise NotFoundError(f"“{cohort.name}” has no import {number}, or it has been taken back. Check the number.")
    if len(standing) == 1:
        raise UserError(
            f"This is the only import of “{cohort.name}”. Add the right files first, or delete the cohort instead."
        )
    return standing[number]


def take_back(
    workspace: Workspace, cohort: Cohort, entry_id: int, progress: Progress = no_progress, job: Job | None = None
) -> Cohort:
    """Give the cohort the records that it would have had without this import. Labels and phenotypes stay."""

    def publish(current: Cohort) -> Cohort:
        progress("Reading the records", 0)
        stored = stored_log(workspace, current)
        if all(entry.id != entry_id for entry in stored.log.entries):
            return current
        log, settings = without_import(stored.log, entry_id), CohortSettings.of(current)
        return publish_version(
            workspace, current, settings, stored, log, progress, lambda db, _: check_not_cancelled(db, job)
        )

    return in_turn(workspace, cohort, publish)


def request_take_back(workspace: Workspace, cohort: Cohort, number: int) -> None:
    """Have a worker take the import back."""
    entry = import_to_take_back(workspace, cohort, number)
    with workspace.write() as db:
        jobs.enqueue(db, TAKE_BACK, entry.id, cohort.id, "long")


def latest_take_back(workspace: Workspace, cohort: Cohort) -> Job | None:
    """The job that was last asked to take back one of the cohort's imports."""
    with workspace.read() as db:
        return max(jobs.find_jobs(db, kind=TAKE_BACK, cohort_id=cohort.id), key=lambda job: job.id, default=None)


def run_take_back(workspace: Workspace, entry_id: int, progress: Progress) -> None:
    """The job that `request_take_back` queues."""
    job = latest_job(workspace, TAKE_BACK, entry_id)
    with workspace.read() as db:
        cohort = cohorts.get_cohort(db, job.cohort_id) if job and job.cohort_id else None
    if cohort:
        take_back(workspace, cohort, entry_id, progress, job)


def remove_columns(
    workspace: Workspace,
    cohort: Cohort,
    attributes: Collection[str],
    sources: Collection[str] = (),
    note_types: Collection[str] = (),
    progress: Progress = no_progress,
) -> Cohort:
    """Delete these attributes, sources of events and types of notes from all that a cohort ever imported.

    Its sub-cohorts lose them first, so that a removal which is interrupted is still offered, and can be repeated.
    """

    def publish(current: Cohort) -> Cohort:
        progress("Reading the records", 0)
        stored = stored_log(workspace, current)
        log = without_columns(stored.log, attributes, sources, note_types)
        before, after = (each.tables["patients"]["attributes"] for each in (stored.log, log))
        changed = np.flatnonzero(before != after)

        def overwrite(db: Connection, _: Cohort) -> None:
            records.set_attributes(db, stored.keys["patients"][changed], after.take(changed).tolist())

        settings = CohortSettings.of(current)
        return publish_version(workspace, current, settings, stored, log, progress, overwrite, reuse="nothing")

    with workspace.read() as db:
        subcohorts = [cohorts.get_cohort(db, member_id) for member_id in cohorts.descendants(db, cohort.id)]
    for subcohort in filter(None, subcohorts):
        in_turn(workspace, subcohort, publish)
    published = in_turn(workspace, cohort, publish)
    rewrite_database(workspace.engine)
    wipe_last_copies(workspace.engine)
    return published
