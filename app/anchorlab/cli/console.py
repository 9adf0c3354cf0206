"""What the commands share: options, progress and output."""

import getpass
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from anchorlab.core.index import Progress

CohortName = Annotated[str, typer.Option("--cohort", help="The cohort's name.", show_default=False)]
PhenotypeName = Annotated[str, typer.Option("--phenotype", help="The phenotype's name.", show_default=False)]
Anchors = Annotated[
    list[str] | None, typer.Option("--anchor", help="A word, phrase, code or range. Repeat it for more.")
]
Out = Annotated[Path, typer.Option("--out", help="The file to write.", dir_okay=False, show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def author() -> str:
    """Whom a change made from the command line is put down to."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # a container's user may have no name
        return "command line"


def tell(message: object) -> None:
    """Standard error, so that standard output holds only results."""
    print(message, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal; otherwise a line for each step."""
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("")

        def progress(step: str, share: float) -> None:
            if not console.is_terminal and step != bar.tasks[0].description:
                tell(f"{step}...")
            bar.update(task, description=step, completed=min(share * 100, 99))

        yield progress
