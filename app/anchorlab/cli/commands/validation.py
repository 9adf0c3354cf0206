"""`validate draw`, `record`, `take-back`, `verdicts`, `report` and `compare`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from anchorlab.cli.options import (
    AsJson,
    CohortName,
    Out,
    PhenotypeName,
    audit,
    audited,
    author,
    open_phenotype,
    print_json,
    tell,
    write_table,
)
from anchorlab.core.errors import UserError
from anchorlab.core.prose import interval_format
from anchorlab.core.validation.metrics import MEASURES, Estimate, Estimates
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.validation import samples
from anchorlab.services.validation.blind_review import open_review
from anchorlab.services.validation.estimates import VIEWS, ValidationResults, reported_sample, validate
from anchorlab.services.validation.gold_standard import measure
from anchorlab.services.validation.report import build_report, withheld_from
from anchorlab.services.validation.sample_exports import blank_sheet, set_aside, verdicts_table
from anchorlab.services.validation.sheets import (
    NeedsConsentError,
    SheetOptions,
    last_sheet,
    record_sheet,
    take_back_sheet,
)
from anchorlab.store.phenotypes import Phenotype
from anchorlab.store.validation import Round, Sample

app = typer.Typer(name="validate", help="Test a phenotype on a sealed random sample.", no_args_is_help=True)

Number = Annotated[int | None, typer.Option("--sample", help="The sample's number, where it is not plain.")]


@app.command()
def draw(
    cohort_name: CohortName,
    phenotype_name: PhenotypeName,
    out: Out,
    size: Annotated[int, typer.Option(help="How many patients to review.")] = samples.DEFAULT_SIZE,
    seed: Annotated[int | None, typer.Option(help="The same seed draws the same sample.")] = None,
    top: Annotated[int | None, typer.Option(help="Select the top N, not the phenotype's cut-off.")] = None,
    tuning: Annotated[bool, typer.Option("--tuning", help="Draw a sample for setting the cut-off.")] = False,
) -> None:
    """Freeze the ranking and the cut-off, and write a sheet of patients to review."""
    workspace, cohort, phenotype = open_phenotype(cohort_name, phenotype_name)
    if not out.parent.is_dir():  # or a sample without a sheet would be left, and go to the blind reviewers first
        raise UserError(f"There is no folder {out.parent}, so no sample was drawn. Check the path.")
    with audited(workspace, "drew a sample", cohort, phenotype.name):
        sample = samples.draw_sample(workspace, cohort, phenotype.id, size, seed, top, "tuning" if tuning else "sealed")
    sheet = blank_sheet(open_review(workspace, sample), cohort)
    if kept := set_aside(out):
        tell(f"{out} was not a blank sheet, so it has been kept as {kept}.")
    _write(sheet, out)
    everyone = ", which is all of them" if len(sheet) == sum(sample.sizes) else ""
    tell(f"Wrote {sample.kind} sample {sample.number} to {out}: {len(sheet):,} {cohort.unit}s{everyone}.")
    tell(f"It is from revision {sample.revision} with the top {sample.top:,} selected, and seed {sample.seed}.")
    if not tuning and not everyone:
        widths = samples.plan_sample(cohort, current_fit(workspace, cohort, phenotype.id)[1], sample.top, size)
        spans = "; ".join(f"{MEASURES[name]} {width:.2g}" for name, width in widths.items())
        tell(f"Expect intervals about this wide: {spans}.")


@app.command()
def record(
    file: Annotated[Path, typer.Argument(help="The sheet, with yes, no or unsure as each verdict.")],
    cohort_name: CohortName,
    phenotype_name: PhenotypeName,
    number: Number = None,
    round_: Annotated[Round, typer.Option("--round", help="Whose verdicts these are.")] = "first",
    reviewer: Annotated[str, typer.Option(help="Who judged the patients, if not you.")] = "",
    replace: Annotated[bool, typer.Option("--replace", help="It corrects verdicts that were recorded.")] = False,
    independent: Annotated[
        bool, typer.Option("--independent", help="It is no copy, though all verdicts agree.")
    ] = False,
) -> None:
    """Read the verdicts from a sheet. A blank is not yet reviewed."""
    workspace, cohort, phenotype = open_phenotype(cohort_name, phenotype_name)
    sample = None if number is None else samples.sample_numbered(workspace, phenotype.id, number)
    consents = {"replace": replace, "independent": independent}
    with audited(workspace, "recorded a sheet of verdicts", cohort, phenotype.name):
        while True:
            options = SheetOptions(reviewer, **consents)
            try:
                tell(record_sheet(workspace, cohort, phenotype.id, file, author(), round_, sample, options))
                return
            except NeedsConsentError as error:
                if not _is_agreed(error):
                    raise
                consents[error.consent] = True


def _is_agreed(error: NeedsConsentError) -> bool:
    """A person is asked, since a colleague's sheet often has the same name. A script may correct its own file."""
    if sys.stdin.isatty():
        return typer.confirm(f"{error.doubt} Record it all the same?", err=True)
    return error.is_same_file


@app.command("take-back")
def take_back(cohort_name: CohortName, phenotype_name: PhenotypeName, number: Number = None) -> None:
    """Take back the sheet that was recorded last."""
    workspace, cohort, phenotype = open_phenotype(cohort_name, phenotype_name)
    sample = _sample(workspace, phenotype, number)
    if (sheet := last_sheet(workspace, sample)) is None:
        raise UserError(f"Sample {sample.number} has no sheet to take back. Name another with --sample.")
    with audited(workspace, "took back a sheet of verdicts", cohort, phenotype.name):
        tell(take_back_sheet(workspace, sample, sheet.id))


@app.command()
def verdicts(cohort_name: CohortName, phenotype_name: PhenotypeName, out: Out, number: Number = None) -> None:
    """Write a sample's verdicts and comments, with each patient's stratum and chance of being drawn."""
    workspace, cohort, phenotype = open_phenotype(cohort_name, phenotype_name)
    sample = _sample(workspace, phenotype, number)
    table = verdicts_table(open_review(workspace, sample), cohort)
    audit(workspace, "exported a sample's verdicts", cohort, phenotype.name)
    _write(table, out)
    tell(f"Wrote {sample.kind} sample {sample.number} to {out}.")


@app.command()
def report(
    cohort_name: CohortName,
    phenotype_name: PhenotypeName,
    number: Number = None,
    as_json: AsJson = False,
    out: Annotated[Path | None, typer.Option(help="Also write the report, as HTML.", dir_okay=False)] = None,
    full: Annotated[bool, typer.Option("--full", help="Write the report that withholds no small count.")] = False,
) -> None:
    """Give the figures of the sealed sample that last got a verdict."""
    workspace, cohort, phenotype = open_phenotype(cohort_name, phenotype_name)
    sample = _sample(workspace, phenotype, number)
    result = validate(workspace, cohort, phenotype, sample)
    for newer in samples.list_samples(workspace, phenotype.id):
        if newer.kind == "sealed" and newer.number > sample.number:
            tell(f"This is sample {sample.number}. For the newer sample {newer.number}, add --sample {newer.number}.")
    for warning in result.warnings:
        tell(warning)
    if out:
        from anchorlab.web.pages.validation.reports import report_html  # the web layer is slow to import

        if not full:
            published, whole = (
                build_report(workspace, cohort, phenotype, sample, full).shown for full in (False, True)
            )
            if withheld := withheld_from(published, whole):
                tell(f"{out} is for publication, so it hides small counts; add --full for use inside the hospital.")
                tell("\n".join(f"  {phrase}" for phrase in withheld))
        audit(workspace, "exported the full report" if full else "exported the report", cohort, phenotype.name)
        out.write_bytes(report_html(workspace, cohort, phenotype, sample, full))
    if as_json:
        print_json({"synthetic": cohort.synthetic, **_as_json(result)})
        return
    synthetic = " (synthetic)" if cohort.synthetic else ""
    print(f"Sample {sample.number}: revision {sample.revision}, {cohort.name} version {sample.version}{synthetic}")
    print(f"Selected: {sample.top:,} of {sum(sample.sizes):,}")
    print("Verdicts:", ", ".join(f"{count:,} {outcome}" for outcome, count in result.review.tally.items()))
    if result.kappa is not None:
        print(f"Cohen's kappa: {result.kappa:.2f}, on {len(result.review.double_readings):,} read twice")
    _print_table({VIEWS[name]: figures for name, figures in result.views.items()})


@app.command()
def compare(
    cohort_name: CohortName,
    phenotype_name: PhenotypeName,
    revisions: Annotated[list[int] | None, typer.Option("--revision", help="Repeat it for more.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure revisions, by default the latest, against the imported gold labels."""
    workspace, cohort, phenotype = open_phenotype(cohort_name, phenotype_name)
    measured = [
        measure(workspace, cohort, phenotype.id, number) for number in dict.fromkeys(revisions or [phenotype.revision])
    ]
    if as_json:
        print_json(
            [{name: value for name, value in asdict(revision).items() if name != "basis"} for revision in measured]
        )
        return
    first = measured[0]
    print(f"{cohort.name} version {cohort.version}: {first.cases:,} cases in {first.patients:,} with a gold label")
    print(f"Left out because they are labelled for training: {first.left_out:,}")
    table = {}
    for revision in measured:
        table[f"Revision {revision.revision}, top {revision.selected:,}"] = revision.model
        table[f"Revision {revision.revision}, anchors alone"] = revision.anchors_alone
    _print_table(table)


def _sample(workspace: Workspace, phenotype: Phenotype, number: int | None) -> Sample:
    if number is None:
        return reported_sample(workspace, phenotype)
    return samples.sample_numbered(workspace, phenotype.id, number)


def _write(table: pd.DataFrame, out: Path) -> None:
    write_table(out, "Sample", table)


def _as_json(result: ValidationResults) -> dict[str, Any]:
    sample = result.review.sample
    views = {view: _plain(figures) for view, figures in result.views.items()}
    return {
        "sample": sample.number,
        "revision": sample.revision,
        "cohort_version": sample.version,
        "patients": sum(sample.sizes),
        "selected": sample.top,
        "knowledge": sample.knowledge,
        "sample_size": len(result.review.patients),
        "verdicts": result.review.tally,
        **views.pop("model"),
        **views,
        "groups": {group: _plain(figures) for group, figures in result.groups.items()},
        "read_twice": len(result.review.double_readings),
        "kappa": result.kappa,
        "warnings": result.warnings,
    }


def _plain(figures: Estimates) -> dict[str, Any]:
    return {name: asdict(figure) for name, figure in figures.items()}


def _print_table(parts: dict[str, Estimates]) -> None:
    for title, figures in parts.items():
        print(f"\n{title}")
        for name, label in MEASURES.items():
            print(f"  {label:<16} {_written(figures[name])}")


def _written(figure: Estimate) -> str:
    if figure.estimate is None or figure.low is None or figure.high is None:
        return "-"
    spec = interval_format(figure.low, figure.high, 4, "f")
    return f"{figure.estimate:{spec}} ({figure.low:{spec}} to {figure.high:{spec}})"
