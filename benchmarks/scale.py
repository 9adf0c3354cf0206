"""What an import costs in time, memory and disk, and what a small change costs beside it.

There are three cases: the largest cohort, long records made of its sentences, and lab values. The last two are also
imported at a tenth of their size. These variables change what is run:

- BENCHMARK_CASES: some of `cohort,text,labs`.
- BENCHMARK_MEGABYTES, BENCHMARK_VALUES: the size of the long records, and the number of lab values.
- BENCHMARK_BASELINE: the `app` folder of a checkout of 762e996, to compare with that release. Its libraries must be
  installed too. It needs about 7 bytes of memory for each byte of text, so leave it out for a large case.
- TMPDIR: where the files go. They need about 7 times the size of the text, or 400 bytes for each lab value.
"""

import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from benchmarks.support.cohorts import LabelledCohort, largest_cohort
from benchmarks.support.tables import print_table

NOTES_EACH, WORDS_EACH = 200, 500  # of a long record, and of each of its notes, which are 12 hours apart
WINDOW_HOURS = 7 * 24
VALUES_EACH, TESTS = 1_000, 300  # lab values of one patient on average, and how many kinds there are
_VALUES_AT_ONCE = 1_000_000

# Each step starts with nothing mapped, and its time leaves out only what any command spends on starting.
_STEPS = """
import sys, time
from pathlib import Path
try:
    from anchorlab.core.anchors.definition import Anchor, Definition, Window
    from anchorlab.services.base.workspace import open_workspace
    from anchorlab.services.cohorts import cohorts
    from anchorlab.services.cohorts.indexing import indexes
except ImportError:  # as 762e996 has them
    from anchorlab.core.definition import Definition, Window
    from anchorlab.services import cohorts, indexes
    from anchorlab.services.workspace import open_workspace

workspace, hours, anchor, added = open_workspace(), float(sys.argv[1]), sys.argv[2], sys.argv[3:]
cohort = lambda: cohorts.cohort_named(workspace, "big")

def timed(name, step):
    began = time.process_time()
    step()
    print("step", name, time.process_time() - began)

last_patient = indexes.open_index(workspace, cohort()).index.patient_ids[-1]
if anchor:
    from anchorlab.services.phenotypes.fits import compute_fit

    timed("fit", lambda: compute_fit(workspace, cohort(), Definition((Anchor.typed(anchor),)), {}, wait=False))
else:
    timed("window", lambda: indexes.open_features(workspace, cohort(), Definition(window=Window("", 0, hours))))
if added:
    from anchorlab.core.text.assertion.cues import load_cues
    from anchorlab.ingest.read import read_records
    from anchorlab.services.admin.erase import erase_pending, request_erasure
    from anchorlab.services.cohorts.refreshing import refresh
    from anchorlab.services.imports.add_records import import_records

    def add(file):
        reading = read_records([Path(file)])
        import_records(workspace, "big", reading.records, origins=reading.origins)

    def erase():
        request_erasure(workspace, cohort(), [last_patient])
        erase_pending(workspace, cohort().id)

    load_cues(cohort().languages, {})
    steps = {"notes": lambda: add(added[0]), "values": lambda: add(added[1]), "erase": erase}
    for name, step in (steps | {"refresh": lambda: refresh(workspace, cohort())}).items():
        indexes._cached.cache_clear()
        timed(name, step)
"""


class Case(NamedTuple):
    """Records to import."""

    name: str
    files: list[Path]
    size: int  # bytes of text or, for lab values, of their file
    patients: list[str]  # ten, to whom records are added
    anchor: str


@dataclass(frozen=True)
class Usage:
    """What a command used, with all the processes that it started."""

    seconds: float  # on the clock
    cpu_seconds: float
    memory: int  # the peak of the sum, without mapped files, which the system can drop
    resident: int  # the same with the mapped files, and with shared libraries counted once for each process
    output: str


@dataclass(frozen=True)
class Costs:
    """Those of one case, under one release."""

    importing: Usage
    disk: int
    steps: dict[str, float]  # CPU seconds
    changing: Usage  # all the steps but the fit
    fitting: Usage | None


def run(data_folder: Path | None) -> None:
    """Measure each case, and print the tables."""
    source, baseline = largest_cohort(data_folder), os.environ.get("BENCHMARK_BASELINE")
    notes = source.table("notes")
    assert notes is not None
    imports, changes, memories, comparisons, tenth_seconds = [], [], [], [], None
    for write, is_tenth in _cases(source, notes):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            case = write(folder / "records.csv")
            added = [] if is_tenth else _write_additions(case, notes.text, folder)
            now = _costs(case, source.language, folder / "home", {}, added)
            is_compared = baseline and not is_tenth
            then = (
                _costs(case, source.language, folder / "old", {"PYTHONPATH": baseline or ""}, [])
                if is_compared
                else None
            )
        used = now.importing
        growth, tenth_seconds = (
            used.seconds / tenth_seconds if tenth_seconds else "",
            used.seconds if is_tenth else None,
        )
        times = [f"{used.seconds:.1f} s", f"{used.cpu_seconds:.1f} s"]
        imports.append([case.name, *times, growth, *_gigabytes(used), now.disk / case.size])
        print("Measured:", *imports[-1], file=sys.stderr)  # a large case takes long, and a later one may fail
        if now.fitting:
            steps = ("notes", "values", "erase", "refresh", "window")
            changes.append([case.name, *(now.steps[step] / used.cpu_seconds for step in steps)])
            memories.append(
                [case.name, *_gigabytes(now.changing), f"{now.steps['fit']:.1f} s", *_gigabytes(now.fitting)]
            )
        if then:
            ratios = [
                getattr(used, part) / getattr(then.importing, part) for part in ("seconds", "cpu_seconds", "memory")
            ]
            comparisons.append([case.name, *ratios, now.disk / then.disk, now.steps["window"] / then.steps["window"]])
    header = ["Cohort", "Clock", "CPU", "Times a tenth's clock", "Peak memory", "With mapped files", "Disk per byte"]
    print_table("A first import", header, imports)
    header = ["Cohort", "Adding ten notes", "Adding ten values", "Erasing a patient", "A refresh", "A window of a week"]
    print_table("CPU time, as a share of the import's", header, changes)
    header = [
        "Cohort",
        "Memory of those changes",
        "With mapped files",
        "A first fit, CPU",
        "Memory",
        "With mapped files",
    ]
    print_table("After the import", header, memories)
    if comparisons:
        header = ["Cohort", "Import, clock", "Import, CPU", "Memory", "Disk", "A new window, CPU"]
        print_table("As a share of the baseline's", header, comparisons)


def _gigabytes(usage: Usage) -> list[str]:
    return [f"{size / 1e9:.2f} GB" for size in (usage.memory, usage.resident)]


def _cases(source: LabelledCohort, notes: pd.DataFrame) -> Iterator[tuple[Callable[[Path], Case], bool]]:
    """What writes each case to a file, and whether it is the tenth of the next one."""
    wanted, anchor = os.environ.get("BENCHMARK_CASES", "cohort,text,labs").split(","), min(source.tasks.items())[1][0]
    if unknown := set(wanted) - {"cohort", "text", "labs"}:
        raise SystemExit(f"BENCHMARK_CASES takes cohort, text and labs, not {', '.join(sorted(unknown))}.")
    if "cohort" in wanted:
        size, patients = (
            int(notes.text.str.encode("utf-8").str.len().sum()),
            notes.patient_id.sample(10, random_state=0),
        )
        yield lambda _: Case(source.name, source.record_files, size, patients.tolist(), anchor), False
    for share in (10, 1) if "text" in wanted else ():
        megabytes = int(os.environ.get("BENCHMARK_MEGABYTES", 100)) // share
        yield partial(_write_long_records, notes.text, megabytes, anchor), share > 1
    for share in (10, 1) if "labs" in wanted else ():
        yield partial(_write_lab_values, int(os.environ.get("BENCHMARK_VALUES", 1_000_000)) // share), share > 1


def _write_long_records(texts: "pd.Series[str]", megabytes: int, anchor: str, file: Path) -> Case:
    """Write whole patients until there is so much text."""
    sentences = texts.str.split(r"(?<=\.) +", regex=True).explode().dropna()
    sentences = sentences[sentences.str.endswith(".")].to_numpy()
    per_note = round(WORDS_EACH / np.mean([len(sentence.split()) for sentence in sentences]))
    times, dice = pd.date_range("2024-01-01 08:00", periods=NOTES_EACH, freq="12h"), np.random.default_rng(0)
    patient = written = 0
    while written < megabytes * 10**6:
        notes = list(map(" ".join, dice.choice(sentences, (NOTES_EACH, per_note))))
        record = pd.DataFrame({"patient_id": patient, "time": times, "text": notes})
        record.to_csv(file, mode="a", header=not patient, index=False)
        patient, written = patient + 1, written + sum(len(note.encode()) for note in notes)
    return Case(f"Long records, {megabytes:,} MB", [file], written, list(map(str, range(10))), anchor)


def _write_lab_values(count: int, file: Path) -> Case:
    """Write a year's results in order of time, so that each patient's are spread over the whole file."""
    dice, shares = np.random.default_rng(0), 1 / np.arange(1, TESTS + 1)
    names, units = np.array([f"test_{test}" for test in range(TESTS)]), np.array(["mmol/L", "mg/dL", "U/L", "g/L"])
    for first in range(0, count, _VALUES_AT_ONCE):
        numbers = np.arange(first, min(first + _VALUES_AT_ONCE, count))
        test, level = dice.choice(TESTS, len(numbers), p=shares / shares.sum()), dice.lognormal(0, 0.3, len(numbers))
        results = {
            "patient_id": dice.integers(max(count // VALUES_EACH, 10), size=len(numbers)),
            "time": np.datetime64("2024-01-01T00:00:00") + numbers * 365 * 24 * 3600 // count,
            "source": "lab",
            "code": names[test],
            "value": (level * (1 + test % 40)).round(1),
            "unit": units[test % len(units)],
            "flag": np.where(level > 1.7, "H", ""),
        }
        pd.DataFrame(results).to_csv(file, mode="a", header=not first, index=False)
    return Case(f"Lab values, {count:,}", [file], file.stat().st_size, list(map(str, range(10))), "lab:test_20>45")


def _write_additions(case: Case, texts: "pd.Series[str]", folder: Path) -> list[Path]:
    """Ten notes, and ten lab values."""
    rows, files = pd.DataFrame({"patient_id": case.patients}), [folder / "ten_notes.csv", folder / "ten_values.csv"]
    rows.assign(text=texts.sample(10, random_state=1).to_numpy()).to_csv(files[0], index=False)
    rows.assign(time="2025-01-01 08:00", source="lab", code="test_1", value=range(10)).to_csv(files[1], index=False)
    return files


def _costs(case: Case, language: str, home: Path, variables: dict[str, str], added: list[Path]) -> Costs:
    environment = os.environ | {"ANCHORLAB_HOME": str(home), "ANCHORLAB_DATABASE_URL": ""} | variables
    files = map(str, case.files)
    importing = _usage(["-m", "anchorlab", "import", *files, "--cohort", "big", "--language", language], environment)
    disk = sum(path.stat().st_size for path in home.rglob("*") if path.is_file())
    fitting = _usage(["-c", _STEPS, "0", case.anchor], environment) if added else None
    changing = _usage(["-c", _STEPS, str(WINDOW_HOURS), "", *map(str, added)], environment)
    spent = re.findall(r"step (\w+) (\S+)", changing.output + (fitting.output if fitting else ""))
    return Costs(importing, disk, {name: float(seconds) for name, seconds in spent}, changing, fitting)


def _usage(arguments: list[str], environment: dict[str, str]) -> Usage:
    began, before, memory, resident = time.perf_counter(), os.times(), 0, 0
    with tempfile.TemporaryFile("w+") as log:
        with psutil.Popen([sys.executable, *arguments], env=environment, stdout=log, stderr=log) as child:
            while child.poll() is None:
                with suppress(psutil.Error):
                    used = [process.memory_info() for process in (child, *child.children(recursive=True))]
                    memory = max(memory, sum(use.rss - use.shared for use in used))
                    resident = max(resident, sum(use.rss for use in used))
                time.sleep(0.1)
        seconds, after = time.perf_counter() - began, os.times()
        log.seek(0)
        output = log.read()
    if child.returncode:
        raise RuntimeError(f"A step failed:\n{output[-2_000:]}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Usage(seconds, cpu, memory, resident, output)
