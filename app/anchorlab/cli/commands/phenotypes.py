"""`phenotype create`, `list` and `export`."""

from typing import Annotated

import typer

from anchorlab.cli.console import Anchors, AsJson, CohortName, Out, author, print_json, tell
from anchorlab.core.definition import Definition
from anchorlab.services.anchors import check_anchor
from anchorlab.services.cohorts import cohort_named, list_cohorts
from anchorlab.services.definition_files import write_definition
from anchorlab.services.phenotypes import create_phenotype, list_phenotypes, phenotype_named
from anchorlab.services.workspace import open_workspace

app = typer.Typer(name="phenotype", help="Create, list, export and import phenotypes.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The phenotype's name.")]


@app.command()
def create(name: Name, cohort: CohortName, anchors: Anchors = None) -> None:
    """Save a new phenotype."""
    workspace, definition = open_workspace(), Definition.typed(anchors or [])
    found = cohort_named(workspace, cohort)
    for anchor in definition.anchors:
        check_anchor(workspace, found, definition, anchor)
    tell(f"Created “{create_phenotype(workspace, found, name, definition, author()).name}”.")


@app.command("list")
def list_(
    cohort: Annotated[str | None, typer.Option(help="Only this cohort's.")] = None, as_json: AsJson = False
) -> None:
    """List the phenotypes and their anchors."""
    workspace = open_workspace()
    cohorts = [cohort_named(workspace, cohort)] if cohort else list_cohorts(workspace)
    found = [(own.name, each) for own in cohorts for each in list_phenotypes(workspace, own)]
    rows = [(each.name, own, each.revision, [str(anchor) for anchor in each.definition.anchors]) for own, each in found]
    if as_json:
        print_json([dict(zip(("name", "cohort", "revision", "anchors"), row, strict=True)) for row in rows])
        return
    for name, own, revision, anchors in rows:
        print(f"{name}\t{own}\trevision {revision}\t{', '.join(anchors)}")


@app.command()
def export(name: Name, cohort: CohortName, out: Out) -> None:
    """Write a phenotype's definition to a file."""
    workspace = open_workspace()
    out.write_bytes(write_definition(phenotype_named(workspace, cohort_named(workspace, cohort), name)))
