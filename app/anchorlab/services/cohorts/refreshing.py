"""Refresh a cohort: learn again what small changes carry over, so that it ranks as a fresh import would."""

from sqlalchemy import Connection

from anchorlab.core.index.index import Progress, no_progress
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import notes_since_refresh
from anchorlab.services.cohorts.versions import CohortSettings, in_turn, publish_version, stored_log
from anchorlab.store import cohorts, jobs
from anchorlab.store.cohorts import Cohort

REFRESH = "refresh"  # the kind of job; its subject is the cohort


def refresh(workspace: Workspace, cohort: Cohort, progress: Progress = no_progress) -> Cohort:
    """Publish the same records with fresh words, phrases and context vectors, unless the cohort has those already."""

    def publish(current: Cohort) -> Cohort:
        if not notes_since_refresh(current):
            return current
        stored, settings = stored_log(workspace, current), CohortSettings.of(current)
        return publish_version(workspace, current, settings, stored, stored.log, progress, reuse="text")

    return in_turn(workspace, cohort, publish)


def request_refresh(db: Connection, cohort: Cohort) -> None:
    """Have a worker refresh the cohort, if it needs that, when there is nothing more pressing to do."""
    if notes_since_refresh(cohort):
        jobs.enqueue(db, REFRESH, cohort.id, cohort.id, "long", jobs.Priority.BULK)


def run_refresh(workspace: Workspace, cohort_id: int, progress: Progress) -> None:
    """The job that `request_refresh` queues."""
    with workspace.read() as db:
        cohort = cohorts.get_cohort(db, cohort_id)
    if cohort:
        refresh(workspace, cohort, progress)
