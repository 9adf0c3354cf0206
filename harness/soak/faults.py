"""Kill workers and servers, and restart Postgres."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field

from anchorlab.jobs.queues import QUEUES
from harness.installation import START_SECONDS, Installation, jobs_in, within
from harness.postgres import Postgres

_TURNS = ("worker", "server", "worker", "supervisor", "worker")


@dataclass
class Inflicted:
    kills: Counter[str] = field(default_factory=Counter)
    outage: tuple[float, float] | None = None  # when Postgres was stopped, and when it was back


def inflict(installation: Installation, postgres: Postgres | None, kills: int, pause: float) -> Inflicted:
    dice, done = random.Random(0), Inflicted()
    while (count := done.kills.total()) < kills:
        time.sleep(dice.uniform(0.5, 1.5) * pause)
        if postgres and not done.outage and count >= kills // 2:
            within(START_SECONDS, lambda: _all_started(installation))  # one that finds no database ends, and says why
            stopped = time.monotonic()
            postgres.control("stop")  # at once, as in a crash
            time.sleep(2)
            postgres.control("start")
            done.outage = (stopped, time.monotonic())
        turn = _TURNS[count % len(_TURNS)]
        if turn == "server":  # or on a slow machine both would be down, and nobody at work
            within(START_SECONDS, lambda: all(server.answers() for server in installation.servers))
        if turn != "worker":
            dice.choice([s for s in installation.services if bool(s.url) == (turn == "server")]).kill_and_restart()
            done.kills["servers" if turn == "server" else "supervisors"] += 1
            continue
        holders = {job.worker.rpartition(":")[2] for job in jobs_in(installation.workspace, "running")}
        workers = installation.workers()
        busy = [pid for pid in workers if str(pid) in holders]
        if workers and installation.kill_worker(dice.choice(busy or workers)):
            done.kills["workers in a job" if busy else "idle workers"] += 1
    return done


def _all_started(installation: Installation) -> bool:
    """Every server answers, and both supervisors have started a worker for each queue."""
    return all(server.answers() for server in installation.servers) and len(installation.workers()) >= 2 * len(QUEUES)
