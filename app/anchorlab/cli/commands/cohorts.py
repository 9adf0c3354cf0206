"""`import` and `info`."""

from pathlib import Path
from typing import Annotated

import typer

from anchorlab.cli.console import AsJson, CohortName, print_json, showing_progress, tell
from anchorlab.ingest.reading import read_records
from anchorlab.services.cohorts import cohort_named
from anchorlab.services.importing import import_records
from anchorlab.services.workspace import open_workspace

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders or archives.")],
    cohort: CohortName,
    language: Annotated[str, typer.Option(help="The notes' languages, such as en or en,no.")] = "",
) -> None:
    """Add records to a cohort, which is created if it is new. Nothing changes unless all of it succeeds."""
    workspace = open_workspace()
    with showing_progress() as progress:
        reading = read_records(paths, progress=lambda step: progress(step, 0))
        languages = language.replace(",", " ").lower().split()
        imported = import_records(workspace, cohort, reading.records, languages, progress=progress)
    for notice in (*reading.notices, *imported.notices):
        tell(notice)
    counts = imported.cohort.counts
    print(
        f"{imported.cohort.name}: " + ", ".join(f"{counts[noun]:,} {noun}" for noun in ("patients", "notes", "events"))
    )


@app.command()
def info(cohort: CohortName, as_json: AsJson = False) -> None:
    """Count what a cohort holds."""
    found = cohort_named(open_workspace(), cohort)
    about = {"name": found.name, **found.counts, "unit": found.unit, "languages": found.languages}
    about |= {"version": found.version, "synthetic": found.synthetic}
    if as_json:
        print_json(about)
    else:
        print("\n".join(f"{name}: {value}" for name, value in about.items()))
