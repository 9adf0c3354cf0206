"""A job's life: asked for, run by a worker under a lease, and put back in the queue if that worker stops."""

import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeAlias, get_args

from sqlalchemy import Connection

from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.index.index import Progress
from anchorlab.core.models.methods import is_slow
from anchorlab.services.base.repeating import repeating
from anchorlab.services.base.workspace import Workspace
from anchorlab.store import jobs as store
from anchorlab.store.engine.database import now
from anchorlab.store.engine.faults import fault_of, is_transient
from anchorlab.store.jobs import Job, Priority, Queue, Worker
from anchorlab.store.phenotypes import Phenotype, want_fit

Work: TypeAlias = Callable[[Workspace, int, Progress], None]  # takes the job's subject; must be safe to repeat
# "interrupted" is no fault of the job's: its worker was killed, or lost the database.
Ending: TypeAlias = Literal["shut down", "interrupted", "crashed"]

MAX_ATTEMPTS = 4  # a job that crashes after this many starts has failed
MAX_INTERRUPTIONS = 100  # a job can kill its worker in a way that looks like bad luck, so this too must end
_BEAT_SECONDS = 0.5  # also how often progress is shown and a cancellation noticed
log = logging.getLogger(__name__)
FIT = "fit"


class _LeaseLostError(BaseException):
    """The job was cancelled or given to another worker. Like an interrupt, no work should catch it."""


@dataclass
class _Lease:
    workspace: Workspace
    job: Job
    step: str = ""
    share: float = 0
    lost: bool = False

    def progress(self, step: str, share: float) -> None:
        if self.lost:
            raise _LeaseLostError
        self.step, self.share = step, float(share)

    def renew(self) -> None:
        with self.workspace.write() as db:
            self.lost = not store.change_job(db, self.job, heartbeat_at=now(), step=self.step, share=self.share)


def run_job(workspace: Workspace, job_id: int, worker: str, kinds: dict[str, Work]) -> None:
    """Claim a job, do its work and record how it ended. Does nothing if it is done, cancelled or held by another."""
    with workspace.write() as db:
        job = store.claim_job(db, job_id, worker)
    if job is None:
        return
    lease = _Lease(workspace, job)
    try:
        with repeating(lease.renew, _BEAT_SECONDS, "renew a job's lease"):
            kinds[job.kind](workspace, job.subject_id, lease.progress)
        outcome: dict[str, object] = {"state": "done"}
    except _LeaseLostError:
        return
    except UserError as error:
        outcome = {"state": "failed", "error": str(error)}
    except Exception as error:
        _log(job, error)
        outcome = _another_attempt(job, "interrupted" if is_transient(error) else "crashed", _explain(error))
    with workspace.write() as db:
        store.change_job(db, job, heartbeat_at=now(), **outcome)


def requeue_lapsed(workspace: Workspace) -> None:
    """Make the jobs of silent workers wait again."""
    with workspace.read() as db:
        lapsed = store.lapsed_jobs(db, now() - timedelta(seconds=workspace.settings.lease_seconds))
    _requeue(workspace, lapsed, "interrupted")


def requeue_from(workspace: Workspace, worker: str, ending: Ending) -> None:
    """Make a worker's job wait again at once, since it is known to have stopped working on it."""
    with workspace.read() as db:
        held = store.find_jobs(db, state="running", worker=worker)
    _requeue(workspace, held, ending)


def latest_job(workspace: Workspace, kind: str, subject_id: int) -> Job | None:
    """The newest job of this kind on this subject, in whatever state."""
    with workspace.read() as db:
        return store.latest_job(db, kind, subject_id)


def cancel_job(workspace: Workspace, job: Job) -> None:
    """Cancel a job. If it is running, it stops at its next report of progress."""
    with workspace.write() as db:
        for current in store.find_jobs(db, id=job.id):
            if current.is_open:
                store.change_job(db, current, state="cancelled")


def retry_job(workspace: Workspace, job: Job) -> None:
    """Ask again for a job that failed or was cancelled."""
    if job.state in ("failed", "cancelled"):
        with workspace.write() as db:
            store.enqueue(db, job.kind, job.subject_id, job.cohort_id, job.queue, max(job.priority, Priority.NORMAL))


def hurry_job(workspace: Workspace, job: Job) -> None:
    """Move a job ahead of the other bulk work, because someone is now waiting for it."""
    if job.is_open and job.priority < Priority.NORMAL:
        with workspace.write() as db:
            store.change_job(db, job, priority=int(Priority.NORMAL))


def get_job(workspace: Workspace, job_id: int) -> Job:
    """The job with this id."""
    with workspace.read() as db:
        for job in store.find_jobs(db, id=job_id):
            return job
    raise NotFoundError("This job is no longer kept. Reload the page.")


def forget_old_jobs(workspace: Workspace) -> None:
    """Delete the jobs that were done over a week ago."""
    with workspace.write() as db:
        store.delete_finished_jobs(db, now() - timedelta(days=7))


def _requeue(workspace: Workspace, jobs: list[Job], ending: Ending) -> None:
    for job in jobs:
        outcome = _another_attempt(
            job, ending, "The worker stopped each time that it tried. It may be short of memory."
        )
        with workspace.write() as db:
            store.change_job(db, job, **outcome)


def _another_attempt(job: Job, ending: Ending, reason: str) -> dict[str, object]:
    if ending == "shut down":
        return {"state": "waiting", "attempts": job.attempts - 1}
    limit = MAX_ATTEMPTS if ending == "crashed" else MAX_INTERRUPTIONS
    return {"state": "waiting"} if job.attempts < limit else {"state": "failed", "error": reason}


def _explain(error: Exception) -> str:
    if fault := fault_of(error):
        return fault.value
    return f"Something unexpected went wrong ({type(error).__name__}). The server's log says where."


def _log(job: Job, error: Exception) -> None:
    """The message could quote a record, so only the error's type and place are logged."""
    if fault := fault_of(error):
        log.warning("Job %d was stopped. %s", job.id, fault)
    else:
        place = "".join(traceback.format_tb(error.__traceback__))
        log.error("Job %d failed with %s\n%s", job.id, type(error).__name__, place)


def heartbeat(workspace: Workspace, name: str, queue: Queue) -> None:
    """Record that a worker is alive."""
    with workspace.write() as db:
        store.touch_worker(db, name, queue)


def sign_off(workspace: Workspace, name: str, ending: Ending) -> None:
    """Record that a worker has stopped. Its job, if it had one, goes to another."""
    requeue_from(workspace, name, ending)
    with workspace.write() as db:
        store.delete_worker(db, name)


def live_workers(workspace: Workspace) -> list[Worker]:
    """The workers whose last heartbeat is within the lease."""
    with workspace.read() as db:
        return store.workers_seen(db, now() - timedelta(seconds=workspace.settings.lease_seconds))


def serve_every_queue(workers: list[Worker]) -> bool:
    """Whether each queue has one of these workers."""
    return {worker.queue for worker in workers} >= set(get_args(Queue))


def request_for_page(db: Connection, kind: str, cohort_id: int) -> str:
    """Ask for a cohort's long job, unless it is under way. Returns a sentence to add if the last one failed, or ""."""
    last = store.latest_job(db, kind, cohort_id)
    if not (last and last.is_open):
        store.enqueue(db, kind, cohort_id, cohort_id, "long")
    return f" The last attempt failed: {last.error}" if last and last.state == "failed" else ""


def request_fit(db: Connection, phenotype: Phenotype, priority: Priority = Priority.NORMAL) -> None:
    """Ask for a new fit. Call it in the transaction that changes the definition, the labels or the records."""
    want_fit(db, phenotype.id)
    queue: Queue = "long" if is_slow(phenotype.definition) else "fits"  # or it would hold up everyone else's edits
    store.enqueue(db, FIT, phenotype.id, phenotype.cohort_id, queue, priority)
