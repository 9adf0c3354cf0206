"""The commands that manage cohorts: `erase` and the group `cohort`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from anchorlab.cli.commands.info import about_cohort
from anchorlab.cli.options import AsJson, CohortName, audited, print_json, showing_progress, tell
from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.ingest.read import read_table
from anchorlab.ingest.source.files import UTF8
from anchorlab.services.admin.erase import delete_cohort, erase_pending, request_erasure
from anchorlab.services.base.workspace import open_workspace
from anchorlab.services.cohorts.cohorts import cohort_named, list_cohorts, rename_cohort
from anchorlab.services.cohorts.import_log import import_to_take_back, logged_imports, take_back
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.patient_sets import find_listed
from anchorlab.services.cohorts.refreshing import refresh
from anchorlab.services.cohorts.subcohorts import make_subcohort
from anchorlab.services.imports.identifiers import remove_identifiers, stored_identifiers
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import phenotype_named
from anchorlab.services.workbench.filters import Filters, Tab, filtered_rows
from anchorlab.services.workbench.state import open_workbench
from anchorlab.store.cohorts import Cohort
from anchorlab.store.log_entries import EntrySummary

app = typer.Typer()
group = typer.Typer(name="cohort", help="List, rename, delete and narrow cohorts.", no_args_is_help=True)
app.add_typer(group)

NewName = Annotated[str, typer.Argument(help="The new name.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


@app.command()
def erase(
    patient_ids: Annotated[list[str], typer.Argument(help="The patients' ids.")], cohort: CohortName, yes: Yes = False
) -> None:
    """Erase patients for good, from a cohort and from its sub-cohorts."""
    workspace = open_workspace()
    found, who = cohort_named(workspace, cohort), counted(len(set(patient_ids)), "patient")
    _confirm(f"Erase {who} from “{found.name}” and its sub-cohorts?", yes)
    copies = set(workspace.safety_copies.glob("before-*"))
    with audited(workspace, f"erased {who}", found):
        holders = request_erasure(workspace, found, patient_ids) or [found]
        with showing_progress() as progress:
            erase_pending(workspace, found.id, progress)
    names = ", ".join(holder.name for holder in holders)
    tell(f"Erased {who} from {names}. Backups and exports that you have saved are not touched.")
    for copy in sorted(copies - set(workspace.safety_copies.glob("before-*"))):
        tell(f"Deleted the safety copy {copy.name}, from which they could not be taken out.")


@group.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the cohorts."""
    cohorts = list_cohorts(open_workspace())
    if as_json:
        print_json([about_cohort(cohort) for cohort in cohorts])
        return
    for cohort in cohorts:
        print(_line(cohort))


@group.command()
def imports(cohort: CohortName, as_json: AsJson = False) -> None:
    """List a cohort's imports: number, time, author, what the files held, and their names."""
    workspace = open_workspace()
    entries = logged_imports(workspace, cohort_named(workspace, cohort))
    if as_json:
        print_json([_about_import(entry) for entry in entries])
        return
    for entry in entries:
        print(_import_line(entry))


@group.command("take-back")
def take_back_(
    number: Annotated[int, typer.Argument(help="The import's number, from `anchorlab cohort imports`.")],
    cohort: CohortName,
    yes: Yes = False,
) -> None:
    """Undo an import: what only it brought goes, and what it replaced comes back. Labels stay."""
    workspace = open_workspace()
    found = cohort_named(workspace, cohort)
    entry = import_to_take_back(workspace, found, number)
    _confirm(f"Take back import {number} of “{found.name}”, made {entry.created_at:%Y-%m-%d %H:%M} UTC?", yes)
    with audited(workspace, f"took back import {number}", found), showing_progress() as progress:
        changed = take_back(workspace, found, entry.id, progress)
    tell(f"Took back import {number}. Records that another import also brought are still there.")
    print(_line(changed))


@group.command("refresh")
def refresh_(cohort: CohortName) -> None:
    """Learn a cohort's phrases and word usage again after small changes, so that it ranks as a fresh import would."""
    workspace = open_workspace()
    found = cohort_named(workspace, cohort)
    with audited(workspace, "refreshed the cohort", found), showing_progress() as progress:
        refreshed = refresh(workspace, found, progress)
    tell("The cohort was already up to date." if refreshed == found else "Refreshed.")
    print(_line(refreshed))


@group.command("remove-identifiers")
def remove_identifiers_(
    cohort: CohortName,
    column: Annotated[list[str] | None, typer.Option(help="Only this one. Repeat it for more.")] = None,
    yes: Yes = False,
) -> None:
    """Delete the columns of names, addresses, phone numbers and national numbers that a cohort holds."""
    workspace = open_workspace()
    found = cohort_named(workspace, cohort)
    names = column or [identifier.name for identifier in stored_identifiers(workspace, found)]
    if not names:
        tell(f"No column of “{found.name}” looks like a name, an address or a personal number.")
        return
    _confirm(f"Delete {', '.join(names)} from all the records of “{found.name}” and its sub-cohorts?", yes)
    with audited(workspace, "removed identifiers", found), showing_progress() as progress:
        remove_identifiers(workspace, found, names, progress)
    tell(f"Removed {', '.join(names)}. Backups and safety copies keep their own.")


@group.command()
def rename(name: NewName, cohort: CohortName) -> None:
    """Give a cohort another name."""
    workspace = open_workspace()
    found = cohort_named(workspace, cohort)
    with audited(workspace, "renamed the cohort", found):
        rename_cohort(workspace, found, name)
    tell("Renamed.")


@group.command()
def delete(cohort: CohortName, yes: Yes = False) -> None:
    """Delete a cohort with its records, phenotypes and labels. Its sub-cohorts stay."""
    workspace = open_workspace()
    found = cohort_named(workspace, cohort)
    _confirm(f"Delete “{found.name}” with its records, phenotypes and labels?", yes)
    with audited(workspace, f"deleted the cohort “{found.name}”"):
        heirs = delete_cohort(workspace, found)
    tell(f"Deleted “{found.name}”.")
    with showing_progress() as progress:
        for heir in heirs:
            erase_pending(workspace, heir, progress)


@group.command()
def subset(
    name: NewName,
    cohort: CohortName,
    patients: Annotated[Path | None, typer.Option(help="A table of the ids to keep.")] = None,
    encoding: Annotated[str, typer.Option(help="That table's encoding, such as windows-1252.")] = UTF8,
    phenotype: Annotated[str, typer.Option(help="Or the phenotype whose list is filtered.")] = "",
    tab: Annotated[Tab, typer.Option(help="Which part of the list.")] = "all",
    show: Annotated[str, typer.Option(help="yes, no, unsure, labelled, bookmarked, almost or vetoed.")] = "",
    attribute: Annotated[str, typer.Option(help="Such as age>=65.")] = "",
    search: Annotated[str, typer.Option(help="A word, phrase or code that the record holds.")] = "",
    top: Annotated[int | None, typer.Option(min=1, help="Only so many, best first.")] = None,
) -> None:
    """Save a list of ids, or a phenotype's filtered list, as a sub-cohort."""
    filters = Filters(tab=tab, show=show, attribute=attribute, search=search)
    if bool(patients) == bool(phenotype) or (patients and (top or filters != Filters())):
        raise UserError("Give either --patients by itself, or --phenotype with any filters.")
    workspace = open_workspace()
    parent = cohort_named(workspace, cohort)
    if patients:
        listed = find_listed(open_index(workspace, parent).index, read_table(patients, encoding=encoding))
        rows = np.array([row for patients_rows in listed.rows for row in patients_rows])
        if listed.notice:
            tell(listed.notice)
    else:
        found = phenotype_named(workspace, parent, phenotype)
        _, fit = current_fit(workspace, parent, found.id)
        rows = filtered_rows(open_workbench(workspace, parent, found, None), fit, filters)[tab][:top]
    with audited(workspace, "saved a sub-cohort", parent), showing_progress() as progress:
        made = make_subcohort(workspace, parent, name, rows, progress)
    print(_line(made))


def _about_import(entry: EntrySummary) -> dict[str, object]:
    about = {name: value for name, value in asdict(entry).items() if name != "id"}
    return about | {"created_at": f"{entry.created_at:%Y-%m-%dT%H:%M:%SZ}"}


def _import_line(entry: EntrySummary) -> str:
    counts = [counted(entry.counts[f"{noun}s"], noun) for noun in ("note", "event") if entry.counts.get(f"{noun}s")]
    held = "taken back" if entry.taken_back else ", ".join(counts)
    when = f"{entry.created_at:%Y-%m-%d %H:%M} UTC"
    return "\t".join([str(entry.number), when, entry.author, held, ", ".join(entry.files)])


def _line(cohort: Cohort) -> str:
    return "\t".join([cohort.name, *(f"{cohort.counts[noun]:,} {noun}" for noun in ("patients", "notes", "events"))])


def _confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UserError(f"{question} This cannot be undone, so confirm it with --yes.")
    typer.confirm(f"{question} This cannot be undone.", abort=True, err=True)
