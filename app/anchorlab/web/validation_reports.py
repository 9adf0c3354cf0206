"""A validation's report as one HTML file that needs nothing else."""

from anchorlab.core.validation.measures import MEASURES
from anchorlab.services.validation import VIEWS
from anchorlab.services.validation_reports import build_report
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype
from anchorlab.store.samples import Sample
from anchorlab.web.responses import templates

REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def report_html(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, sample: Sample) -> bytes:
    report = build_report(workspace, cohort, phenotype, sample)
    values = {"cohort": cohort, "phenotype": phenotype, "measures": MEASURES, "views": VIEWS, "policy": REPORT_POLICY}
    return templates.get_template("report/report.html").render(report=report, **values).encode()
