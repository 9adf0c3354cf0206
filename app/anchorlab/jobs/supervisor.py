"""Keep a worker running for each queue, and see that nothing that is owed is forgotten."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from anchorlab.jobs.queues import QUEUES, Queues, worker_name
from anchorlab.services.jobs import forget_old_jobs, take_back_lapsed
from anchorlab.services.versions import clean_up_versions
from anchorlab.store.jobs import Queue

_SWEEP_SECONDS = 0.5
_TIDY_SECONDS = 600
log = logging.getLogger(__name__)


@contextmanager
def supervising(queues: Queues) -> Iterator[None]:
    """Run the workers until the block ends. A job that they are in the middle of is then left waiting."""
    workspace, stop = queues.workspace, threading.Event()
    workers = {queue: _start(queues, queue) for queue in QUEUES}

    def sweep() -> None:
        tidy_at = time.monotonic()
        while not stop.wait(_SWEEP_SECONDS):
            try:
                for queue, worker in workers.items():
                    if worker.poll() is not None:
                        log.warning("The worker for %s jobs stopped. Starting another.", queue)
                        _end(queues, worker)
                        workers[queue] = _start(queues, queue)
                take_back_lapsed(workspace)
                queues.dispatch()
                if time.monotonic() >= tidy_at:
                    tidy_at = time.monotonic() + _TIDY_SECONDS
                    forget_old_jobs(workspace)
                    clean_up_versions(workspace)
            except Exception as error:  # the database may be restarting; the next sweep makes up for this one
                log.warning("Could not look after the jobs: %s", type(error).__name__)

    sweeper = threading.Thread(target=sweep, daemon=True)
    sweeper.start()
    try:
        yield
    finally:
        stop.set()
        sweeper.join()
        for worker in workers.values():
            _end(queues, worker)


def _start(queues: Queues, queue: Queue) -> subprocess.Popen[bytes]:
    # -P keeps the current folder off the import path. In its own session, Ctrl-C reaches only the supervisor.
    command = [sys.executable, "-P", "-m", "anchorlab.jobs.worker", queue]
    environment = {**os.environ, "ANCHORLAB_HOME": str(queues.workspace.home)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)


def _end(queues: Queues, worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    worker.communicate()
    take_back_lapsed(queues.workspace, dead_worker=worker_name(worker.pid))
