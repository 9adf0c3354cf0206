"""The huey queues. Fits have their own, so that an import or a map never delays one."""

import os
import socket
from typing import Any, get_args

from huey import Huey, PostgresHuey, SqliteHuey
from huey.serializer import JSONSerializer

from anchorlab.discovery import modules_of
from anchorlab.services.jobs import hand_out, run_job
from anchorlab.services.workspace import Workspace
from anchorlab.store.jobs import Queue

QUEUES: tuple[Queue, ...] = get_args(Queue)
KINDS = {module.KIND: module.WORK for module in modules_of("anchorlab.jobs.kinds")}


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


class Queues:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.hueys = {queue: _open(workspace, queue) for queue in QUEUES}

        def run(job_id: int) -> None:
            run_job(workspace, job_id, worker_name(os.getpid()), KINDS)
            self.dispatch()  # a job on the same subject may have been waiting for this one

        self._tasks = {queue: huey.task(name="run")(run) for queue, huey in self.hueys.items()}

    def dispatch(self) -> None:
        """Wake a worker for each job that is owed."""
        hand_out(self.workspace, lambda job: self._tasks[job.queue](job.id))


def _open(workspace: Workspace, queue: Queue) -> Huey:
    options: dict[str, Any] = {"results": False, "serializer": JSONSerializer()}
    url = workspace.engine.url
    if url.get_backend_name() == "sqlite":
        return SqliteHuey(queue, filename=str(workspace.home / "queue.db"), fsync=False, **options)
    return PostgresHuey(queue, dsn=url.set(drivername="postgresql").render_as_string(hide_password=False), **options)
