"""Which workers are alive."""

from datetime import timedelta
from typing import get_args

from anchorlab.services.jobs import Ending, take_back_from
from anchorlab.services.workspace import Workspace
from anchorlab.store import workers as store
from anchorlab.store.jobs import Queue
from anchorlab.store.schema import now
from anchorlab.store.workers import Worker


def show_life(workspace: Workspace, name: str, queue: Queue) -> None:
    with workspace.write() as db:
        store.touch_worker(db, name, queue)


def sign_off(workspace: Workspace, name: str, ending: Ending) -> None:
    """Its job, if it had one, goes to another worker."""
    take_back_from(workspace, name, ending)
    with workspace.write() as db:
        store.delete_worker(db, name)


def live_workers(workspace: Workspace) -> list[Worker]:
    with workspace.read() as db:
        return store.workers_seen(db, now() - timedelta(seconds=workspace.settings.lease_seconds))


def serve_every_queue(workers: list[Worker]) -> bool:
    return {worker.queue for worker in workers} >= set(get_args(Queue))
