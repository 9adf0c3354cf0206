"""One worker process: `python -m anchorlab.jobs.worker QUEUE`. It lives as long as its standard input is open."""

import logging
import os
import sys
import threading

from threadpoolctl import threadpool_limits

from anchorlab.jobs.queues import QUEUES, Queues
from anchorlab.services.workspace import open_workspace

_POLL_SECONDS = 0.015  # an empty poll costs some 20 µs; huey's default backs off to ten seconds
_LONG_JOB_NICENESS = 10


def main(name: str) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    queue = QUEUES[QUEUES.index(name)]
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    if queue == "fits":
        threadpool_limits(1)  # its matrices are too small to gain from threads, which would slow the pages down
    elif sys.platform != "win32":
        os.nice(_LONG_JOB_NICENESS)
    huey = Queues(open_workspace()).hueys[queue]
    huey.create_consumer(periodic=False, initial_delay=_POLL_SECONDS, max_delay=_POLL_SECONDS).run()


def _end_with_supervisor() -> None:
    """Every job is safe to repeat, so there is nothing to finish first."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
