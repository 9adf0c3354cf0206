"""Teach beside ASReview, a tool for screening by active learning: the cases that each finds from the same anchors.

ASReview needs an older pandas, so it runs in an environment of its own, whose Python ASREVIEW_PYTHON names.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fitting.left_out import left_out
from benchmarks.support.cohorts import WARD, cohort_names, load_cohort, scratch_folder
from benchmarks.support.tables import print_table
from benchmarks.support.tasks import Task, tasks_of

OUR_ANSWERS, THEIR_LABELS = 60, 120
PEER = Path(__file__).with_name("asreview_peer.py")


def run(data: Path | None) -> None:
    """Measure, and print the tables."""
    if not (python := os.environ.get("ASREVIEW_PYTHON")):
        print("\nScreening was left out. Install asreview in an environment, and name its Python in ASREVIEW_PYTHON.")
        return
    rows = []
    for name in cohort_names(data) or [WARD]:
        tasks, figures = tasks_of(data, name), []
        theirs = _screened(python, _texts(data, tasks[0]), tasks)
        for task, (labelled, ranked) in zip(left_out(data, tasks), theirs, strict=True):
            taught = task.after_answers(OUR_ANSWERS)
            ours = taught.selected(taught.rank()) & task.judged
            reviewed = task.anchored() & task.judged
            reviewed[labelled] = task.cases[labelled]
            as_long = reviewed.copy()
            as_long[ranked[: max(ours.sum() - reviewed.sum(), 0)]] = True
            lists = (ours, reviewed, as_long)
            figures.append(
                [*(task.cases[rows].sum() / task.cases[task.judged].sum() for rows in lists), *map(task.f1, lists[::2])]
            )
        rows.append([name, *np.mean(figures, axis=0).tolist()])
    header = [
        "Cohort",
        "Anchorlab",
        "ASReview, as labelled",
        "ASReview, with as long a list",
        "F1: Anchorlab",
        "ASReview",
    ]
    print_table(
        f"Share of cases found with {OUR_ANSWERS} answers, and by ASReview with {THEIR_LABELS} labels", header, rows
    )


def _texts(data: Path | None, task: Task) -> list[str]:
    """Each judged patient's notes, and their codes as words."""
    source, parts = load_cohort(data, task.cohort), []
    if (notes := source.table("notes")) is not None:
        parts.append(notes[["patient_id", "text"]])
    if (events := source.table("events")) is not None:
        parts.append(events[["patient_id"]].assign(text=events.source + "_" + events.code))
    texts = pd.concat(parts).groupby("patient_id").text.agg(" ".join)
    return texts.reindex(task.index.patient_ids, fill_value="")[task.judged].tolist()


def _screened(python: str, texts: list[str], tasks: list[Task]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each task, the rows that ASReview had labelled, and the other unanchored rows in its final order."""
    rows, file = np.flatnonzero(tasks[0].judged), Path(scratch_folder().name, "screening.json")
    starts = [
        {"anchored": np.flatnonzero(task.anchored()[rows]).tolist(), "cases": np.flatnonzero(task.cases[rows]).tolist()}
        for task in tasks
    ]
    file.write_text(json.dumps({"texts": texts, "tasks": starts, "labels": THEIR_LABELS}), "utf-8")
    results = json.loads(subprocess.check_output([python, "-I", PEER, file], cwd=file.parent))  # for its cache
    return [(rows[labelled], rows[ranked]) for labelled, ranked in results]
