"""Importing a cohort and working on it over HTTP, as ratios to the learned baseline's times in the same run."""

import re
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import numpy as np

from anchorlab.services.base.settings import Settings
from anchorlab.services.base.workspace import open_workspace
from benchmarks.support.baselines import run_baselines
from benchmarks.support.cohorts import largest_cohort
from benchmarks.support.processes import measure, memory_gb
from benchmarks.support.tables import print_table
from harness.server import Server

ROUNDS = 3
PAGE_ROUNDS = 40
PAGES = 5


def run(data_folder: Path | None) -> None:
    """Measure, and print the tables."""
    source = largest_cohort(data_folder)
    theirs, tasks = run_baselines(source), source.tasks
    task_seconds = mean(theirs.task_seconds.values())
    with tempfile.TemporaryDirectory() as home:
        options = ("--cohort", source.name, "--language", source.language)
        importing = measure("-m", "anchorlab", "import", *source.record_files, *options, home=Path(home))
        with Server(open_workspace(Settings(home=Path(home), database_url=None))) as server:
            edits = [
                _edit(server, f"{task} {round}", anchors) for round in range(ROUNDS) for task, anchors in tasks.items()
            ]
            pages = _pages_while_fitting(server, [anchors[0] for anchors in tasks.values()])
            tasks_folder = Path(f"/proc/{server.process.pid}/task")
            workers = [int(pid) for file in tasks_folder.glob("*/children") for pid in file.read_text().split()]
            memory = sum(map(memory_gb, [server.process.pid, *workers]))

    def ratio(name: str, seconds: float, unit: float) -> list[str]:
        return [name, f"{seconds:.3f} s", f"{seconds / unit:.2f}"]

    print_table(
        f"Speed on {source.name} (the baseline indexes in {theirs.indexing_seconds:.1f} s "
        f"and takes {task_seconds:.2f} s a task)",
        ["Measure", "Anchorlab", "Times the baseline"],
        [
            ratio("Import", importing.seconds, theirs.indexing_seconds),
            ratio(f"Edit to new list, median of {len(edits)}", median(edits), task_seconds),
            ratio("Edit to new list, worst", max(edits), task_seconds),
            *(
                ratio(f"{name} during fits, 95th percentile", float(np.quantile(times, 0.95)), task_seconds)
                for name, times in pages.items()
            ),
            ["Import's peak memory", f"{importing.peak_gb:.2f} GB", ""],
            [f"Server and {len(workers)} workers afterwards", f"{memory:.2f} GB", ""],
        ],
    )


def _create(server: Server, name: str) -> str:
    return server.client.post("/cohorts/1/phenotypes", data={"name": name}).headers["location"].removesuffix("/start")


def _settle(server: Server, here: str) -> None:
    server.settled(int(here.rpartition("/")[2]))


def _edit(server: Server, name: str, anchors: list[str]) -> float:
    """Seconds from sending a task's last anchor until its list has arrived, asking as the page does."""
    here = _create(server, name)
    for anchor in anchors[:-1]:
        server.client.post(f"{here}/anchors", data={"anchor": anchor}).raise_for_status()
    _settle(server, here)
    began = time.perf_counter()
    server.client.post(f"{here}/anchors", data={"anchor": anchors[-1]}).raise_for_status()
    _settle(server, here)
    server.client.post(f"{here}/patients", data={"tab": "unanchored"}).raise_for_status()
    return time.perf_counter() - began


def _pages_while_fitting(server: Server, anchors: list[str]) -> dict[str, list[float]]:
    here, busy, done = _create(server, "read"), _create(server, "edited"), threading.Event()
    server.client.post(f"{here}/anchors", data={"anchor": anchors[-1]})
    _settle(server, here)

    def keep_fitting() -> None:
        if len(anchors) > 1:
            server.client.post(f"{busy}/anchors", data={"anchor": anchors[0]})
        while not done.is_set():
            for path in ("anchors", "anchors/remove"):
                server.client.post(f"{busy}/{path}", data={"anchor": anchors[-1]}).raise_for_status()
                time.sleep(0.1)

    times = defaultdict(list)

    def timed(name: str, path: str, **values: object) -> str:
        began = time.perf_counter()
        text = server.client.post(f"{here}/{path}", data=values).raise_for_status().text
        times[name].append(time.perf_counter() - began)
        return text

    fitter = threading.Thread(target=keep_fitting)
    fitter.start()
    try:
        for round in range(PAGE_ROUNDS):
            anchor = anchors[round % len(anchors)]
            keys = re.findall(
                r'data-key="([^"]+)"', timed("Paging", "patients", tab="unanchored", page=round % PAGES + 1)
            )
            timed("Opening a patient", f"patients/{keys[0]}")
            timed("Filtering", "patients", search=anchor)
            timed("Completing an anchor", "completions", anchor=anchor[: 2 + round // len(anchors)])
    finally:
        done.set()
        fitter.join()
    return times
