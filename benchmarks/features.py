"""Time every feature, through the pages, the API, the command line and Python, on a small cohort and a large one."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx

import anchorlab
from anchorlab.services.base.settings import Settings
from anchorlab.services.base.workspace import open_workspace
from benchmarks.support.cohorts import LabelledCohort, cohorts_with_notes
from benchmarks.support.processes import measure, seconds_of
from benchmarks.support.tables import print_table
from harness.server import Server, eventually

Timings = Iterator[tuple[str, float]]  # each feature's name and seconds
_HERE = "/phenotypes/1"
_PATIENCE_SECONDS = 600
# Those that need no more than the cohort and its phenotype.
_PAGES = (
    *("/", "/cohorts/1", "/cohorts/1/released", "/cohorts/1/released.csv", "/library", "/audit", "/jobs", _HERE),
    *(
        f"{_HERE}/{page}"
        for page in (
            *("anchors", "codes", "cutoff", "settings", "checkup", "review", "validate", "history", "explore"),
            *("how-early", "ranking.csv", "weights.csv", "selected/csv", "selected/xlsx", "definition.json"),
        )
    ),
    *("/api/cohorts", *(f"/api{_HERE}{part}" for part in ("", "/ranking", "/labels", "/definition", "/model"))),
)


def run(data_folder: Path | None) -> None:
    """Pages are timed by the clock at their first use, so with cold caches. The rest is CPU time."""
    cohorts = cohorts_with_notes(data_folder)
    sources = list(dict.fromkeys([cohorts[-1], cohorts[0]]))
    columns = []
    for source in sources:
        with tempfile.TemporaryDirectory(prefix="anchorlab-bench-") as scratch:
            folder = Path(scratch)
            columns.append(dict([*_commands(source, folder), *_pages(source, folder), *_python(source)]))
    slowest_first = sorted(columns[-1], key=lambda feature: -columns[-1][feature])
    print_table(
        "Seconds for each feature, slowest first",
        ["Feature", *(source.name for source in sources)],
        [[f"`{feature}`", *(column[feature] for column in columns)] for feature in slowest_first],
    )


def _anchors(source: LabelledCohort) -> list[str]:
    return next(iter(source.tasks.values()))


def _commands(source: LabelledCohort, folder: Path) -> Timings:
    """They leave the cohort imported, with a released phenotype."""
    cohort, out = ("--cohort", "bench"), ("--out", folder / "out.csv")
    phenotype, model = (*cohort, "--phenotype", "P"), folder / "model.json"
    anchors = [word for anchor in _anchors(source) for word in ("--anchor", anchor)]
    (folder / "new.csv").write_text(
        "patient_id,text\n" + "".join(f"new-{n},{_anchors(source)[0]}\n" for n in range(10))
    )
    commands = {
        "--help": ["--help"],
        "import": ["import", *source.record_files, *cohort, "--language", source.language],
        "import, ten more notes": ["import", folder / "new.csv", *cohort],
        "erase": ["erase", "new-0", *cohort, "--yes"],
        "info": ["info", *cohort],
        "rank": ["rank", *cohort, *anchors, *out],
        "suggest": ["suggest", *cohort, *anchors],
        "phenotype create": ["phenotype", "create", "P", *cohort, *anchors],
        "questions": ["questions", *phenotype, "--size", 20, *out],
        "cutoff export": ["cutoff", "export", *phenotype, *out],
        "model release": ["model", "release", "1", *phenotype],
        "model export": ["model", "export", *phenotype, "--out", model],
        "score": ["score", model, *source.record_files, *out],
        "validate draw": ["validate", "draw", *phenotype, "--size", 100, *out],
        "map": ["map", *cohort, *out],
        "backup": ["backup", "--out", folder / "backup.zip"],
    }
    for name, arguments in commands.items():
        yield f"anchorlab {name}", measure("-m", "anchorlab", *arguments, home=folder / "home").cpu_seconds
    restoring = measure("-m", "anchorlab", "restore", folder / "backup.zip", home=folder / "restored")
    yield "anchorlab restore", restoring.cpu_seconds


def _pages(source: LabelledCohort, folder: Path) -> Timings:
    workspace = open_workspace(Settings(home=folder / "home", database_url=None))
    with Server(workspace) as server:
        server.settled(1)
        get, post = server.client.get, server.client.post
        for path in _PAGES:
            yield f"GET {path}", seconds_of(partial(eventually, partial(_is_ready, get, path), _PATIENCE_SECONDS))
        anchor = _anchors(source)[0]
        patient = re.findall(r'data-key="([^"]+)"', post(f"{_HERE}/patients").text)[0]
        record = {"records": [{"patient_id": "1", "notes": [{"text": anchor}]}]}
        changes = {
            "list patients": partial(post, f"{_HERE}/patients", data={"tab": "unanchored"}),
            "search": partial(post, f"{_HERE}/patients", data={"search": anchor}),
            "complete an anchor": partial(post, f"{_HERE}/completions", data={"anchor": anchor[:3]}),
            "open a patient": partial(post, f"{_HERE}/patients/{patient}"),
            "next card in Review": partial(post, f"{_HERE}/review/next"),
            "score a record": partial(post, f"/api{_HERE}/score", json=record),
            "label a patient": partial(post, f"{_HERE}/patients/{patient}/label", data={"verdict": "yes"}),
        }
        for name, request in changes.items():
            yield f"POST: {name}", seconds_of(lambda request=request: request().raise_for_status())
        yield "new ranking after a label", seconds_of(partial(server.settled, 1))
    workspace.engine.dispose()


def _is_ready(get: Callable[[str], httpx.Response], path: str) -> bool:
    """A page may hand slow work to a worker, and ask to be tried again."""
    answer = get(path)
    return "retry-after" not in answer.headers and bool(answer.raise_for_status())


def _python(source: LabelledCohort) -> Timings:
    began = time.process_time()

    def lap(name: str) -> tuple[str, float]:
        nonlocal began
        seconds, began = time.process_time() - began, time.process_time()
        return name, seconds

    records = anchorlab.read_records(*source.record_files)
    yield lap("read_records()")
    for name in ("train()", "train(), again"):
        model = anchorlab.train(records, _anchors(source), language=source.language)
        yield lap(name)
    anchorlab.score(model, records)
    yield lap("score()")
