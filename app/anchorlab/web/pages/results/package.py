"""The results as files: the two reports, and the package that holds everything."""

from io import BytesIO
from typing import Annotated
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Depends, Path, Request, Response
from markupsafe import Markup

from anchorlab.core.validation.metrics import MEASURES
from anchorlab.paths import STATIC
from anchorlab.services.results.summary import Package, Results, open_package
from anchorlab.services.results.withheld import withheld_results
from anchorlab.services.validation.estimates import VIEWS
from anchorlab.services.workbench.exports import export_name
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype
from anchorlab.web.access import Who, allow, audit_detail
from anchorlab.web.dependencies import ItsCohort, ThePhenotype, TheWorkspace
from anchorlab.web.pages.validation.reports import REPORT_POLICY, shown_in_browser
from anchorlab.web.responses import download, templates

router = APIRouter(prefix="/phenotypes/{phenotype_id}/results/{key}", include_in_schema=False)

_STYLES = ("tokens.css", "base.css", "results.css")


def results_html(cohort: Cohort, phenotype: Phenotype, results: Results) -> bytes:
    """A report as one HTML file that needs nothing else."""
    style = Markup("".join((STATIC / "css" / name).read_text("utf-8") for name in _STYLES))
    values = {"cohort": cohort, "phenotype": phenotype, "measures": MEASURES, "views": VIEWS, "policy": REPORT_POLICY}
    return templates.get_template("results/report.html").render(results=results, style=style, **values).encode()


def package_zip(cohort: Cohort, phenotype: Phenotype, package: Package) -> bytes:
    """Everything, in one folder that may leave the hospital and one that may not."""
    about = {"cohort": cohort, "phenotype": phenotype, "package": package, "withheld": withheld_results(package)}
    contents = {
        "README.txt": templates.get_template("results/readme.txt").render(about).encode(),
        "for-publication/report.html": results_html(cohort, phenotype, package.published),
        "for-publication/methods.txt": f"{package.published.methods}\n".encode(),
        "for-publication/definition.anchorlab.json": package.definition_file,
        "inside-the-hospital/report.html": results_html(cohort, phenotype, package.full),
        "inside-the-hospital/cohort.csv": package.cohort_csv,
    }
    if package.cohort_xlsx:
        contents["inside-the-hospital/cohort.xlsx"] = package.cohort_xlsx
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


def _package(
    workspace: TheWorkspace,
    cohort: ItsCohort,
    phenotype: ThePhenotype,
    key: Annotated[str, Path(pattern="^[0-9a-f]{16}$")],
) -> Package:
    return open_package(workspace, cohort, phenotype, key)


ThePackage = Annotated[Package, Depends(_package)]


@router.get("/report.html")
@allow(Who.EDITOR, "exported a results report")
def report(
    request: Request, cohort: ItsCohort, phenotype: ThePhenotype, package: ThePackage, full: bool = False
) -> Response:
    """One of the two reports."""
    audit_detail(request, "in full" if full else "for publication")
    results, ending = (package.full, "results full internal.html") if full else (package.published, "results.html")
    return shown_in_browser(
        results_html(cohort, phenotype, results), export_name(cohort, phenotype, results.revision, ending)
    )


@router.get("/package.zip")
@allow(Who.EDITOR, "exported a results package")
def whole_package(cohort: ItsCohort, phenotype: ThePhenotype, package: ThePackage) -> Response:
    """Download the whole results package."""
    name = export_name(cohort, phenotype, package.full.revision, "results.zip")
    return download(package_zip(cohort, phenotype, package), name, "application/zip")
