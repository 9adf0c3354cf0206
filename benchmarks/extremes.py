"""Inputs that are extreme in one way: many anchors, many columns, one very long record, or nothing to do at all.

Set BENCHMARK_BASELINE, as for `scale`, to compare with the first release.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import numpy as np
import pandas as pd

from anchorlab.services.base.settings import Settings
from benchmarks.support.cohorts import LabelledCohort, largest_cohort
from benchmarks.support.processes import measure, seconds_of
from benchmarks.support.tables import print_table
from harness.server import Server

ANCHORS, EDITS = 1_000, 5
COLUMNS, ROWS = 4_000, 200
NOTES, VALUES, ORDINARY_NOTES = 5_000, 100_000, 20  # of the long record, and of the others in its cohort
_REPEATS = 5

Figures = Iterator[tuple[str, float]]


def run(data_folder: Path | None) -> None:
    """Measure, and print the table."""
    source, baseline = largest_cohort(data_folder), os.environ.get("BENCHMARK_BASELINE")
    now = _measured(source, {})
    then = _measured(source, {"PYTHONPATH": baseline}) if baseline else {}
    rows = [[name, value, *((then[name], value / then[name]) if then else ())] for name, value in now.items()]
    print_table("Extremes", ["Measure", "Anchorlab", *(("The baseline", "Ratio") if then else ())], rows)


def _measured(source: LabelledCohort, variables: dict[str, str]) -> dict[str, float]:
    notes = source.table("notes")
    assert notes is not None
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def command(*arguments: object) -> float:
            return measure("-m", "anchorlab", *arguments, home=folder / "home", **variables).cpu_seconds

        command("import", *source.record_files, "--cohort", "many", "--language", source.language)
        anchors = _rare_words(notes.text, ANCHORS + EDITS)
        command("phenotype", "create", "P", "--cohort", "many", *(f"--anchor={word}" for word in anchors[EDITS:]))
        command("rank", "--cohort", "many", "--phenotype", "P", "--out", folder / "ranking.csv")
        command("import", *_write_long_record(notes.text, folder), "--cohort", "long", "--language", source.language)
        command("phenotype", "create", "P", "--cohort", "long", "--anchor", "lab:crp>150")
        figures = {
            "`--help`, CPU seconds": median(command("--help") for _ in range(_REPEATS)),
            "`info`, CPU seconds": median(command("info", "--cohort", "many") for _ in range(_REPEATS)),
            f"Importing {COLUMNS:,} columns, CPU seconds": command("import", _write_wide(folder), "--cohort", "wide"),
        }
        # Opening the workspace here would migrate the baseline's database.
        place = SimpleNamespace(home=folder / "home", settings=Settings(database_url=None))
        with Server(place, **variables) as server:
            return figures | dict([*_edits(server, anchors[:EDITS]), *_openings(server)])


def _edits(server: Server, words: list[str]) -> Figures:
    def edit(word: str) -> None:
        server.client.post("/phenotypes/1/anchors", data={"anchor": word}).raise_for_status()
        server.settled(1)

    server.settled(1)
    yield f"An edit with {ANCHORS:,} anchors, seconds", median(seconds_of(partial(edit, word)) for word in words)


def _openings(server: Server) -> Figures:
    server.settled(2)
    for name, tab in (
        (f"{NOTES:,} notes and {VALUES:,} values", "anchored"),
        (f"{ORDINARY_NOTES} notes", "unanchored"),
    ):
        listed = server.client.post("/phenotypes/2/patients", data={"tab": tab}).text
        request = partial(server.client.post, "/phenotypes/2/patients/" + re.findall(r'data-key="([^"]+)"', listed)[0])
        yield f"Opening a patient with {name}, kB", len(request().raise_for_status().content) / 1e3
        yield f"Opening a patient with {name}, ms", 1e3 * median(seconds_of(request) for _ in range(_REPEATS))


def _rare_words(texts: "pd.Series[str]", count: int) -> list[str]:
    """Words that a few notes have, so that so many anchors still leave most patients out."""
    counts = texts.str.lower().str.findall(r"\b[a-z]{4,}\b").explode().value_counts().sort_index(kind="stable")
    rarest = counts[counts >= 5].sort_values(kind="stable").index[: 5 * count]
    return np.random.default_rng(0).choice(rarest, min(count, len(rarest)), replace=False).tolist()


def _write_wide(folder: Path) -> Path:
    dice = np.random.default_rng(0)
    answers = (["yes", "no", ""], range(5), range(100))
    columns = {f"item_{number}": dice.choice(answers[number % 3], ROWS) for number in range(COLUMNS)}
    pd.DataFrame({"patient_id": range(ROWS), **columns}).to_csv(folder / "wide.csv", index=False)
    return folder / "wide.csv"


def _write_long_record(texts: "pd.Series[str]", folder: Path) -> list[Path]:
    """Patient 0 has the long record, and is the only one with lab values."""
    patients = np.append(np.zeros(NOTES, int), np.repeat(np.arange(1, 101), ORDINARY_NOTES))
    dates = pd.date_range("2020-01-01", periods=len(patients), freq="4h")
    written = texts.sample(len(patients), replace=True, random_state=0).to_numpy()
    pd.DataFrame({"patient_id": patients, "date": dates, "text": written}).to_csv(folder / "notes.csv", index=False)
    dice = np.random.default_rng(0)
    values = {
        "patient_id": 0,
        "date": pd.date_range("2020-01-01", periods=VALUES, freq="10min"),
        "source": "lab",
        "code": dice.choice(["crp", "sodium", "creatinine", "glucose"], VALUES),
        "value": dice.integers(1, 200, VALUES),
    }
    pd.DataFrame(values).to_csv(folder / "events.csv", index=False)
    return [folder / "notes.csv", folder / "events.csv"]
