"""Work out a phenotype's results in a job, and keep them for the page and the package."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from anchorlab.core.anchors.describe import describe
from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.results.characteristics import characteristics_of, telling_codes
from anchorlab.core.results.list_summary import Description, Listed, describe_list
from anchorlab.core.results.periods import by_period
from anchorlab.core.validation.small_cells import NO_SUPPRESSION, is_small
from anchorlab.services.base.spreadsheets import MAX_ROWS, to_csv, to_xlsx
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import get_cohort
from anchorlab.services.cohorts.indexing.indexes import folder_of, open_index
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, selected_by, selected_rows
from anchorlab.services.phenotypes.fits import current_fit, stored_fit
from anchorlab.services.phenotypes.phenotypes import get_phenotype, list_phenotypes
from anchorlab.services.results.cohort_table import cohort_table
from anchorlab.services.results.methods_paragraph import methods_paragraph, validation_sentences
from anchorlab.services.sharing.definition_files import write_definition
from anchorlab.services.validation.blind_review import open_review
from anchorlab.services.validation.estimates import changes_since
from anchorlab.services.validation.report import ValidationReport, latest_report, latest_sample
from anchorlab.store import files
from anchorlab.store.cohorts import Cohort
from anchorlab.store.engine.database import now
from anchorlab.store.jobs import enqueue
from anchorlab.store.phenotypes import Phenotype
from anchorlab.store.validation import errors_seen_at, last_label

RESULTS = "results"  # the kind of job; its subject is the phenotype
_KEPT = 20  # per cohort


@dataclass(frozen=True)
class Results:
    """All that one of the two reports says."""

    threshold: int  # counts under it are withheld
    revision: int
    made_at: datetime
    cutoff_basis: str
    definition: list[str]
    description: Description
    validation: ValidationReport | None
    methods: str


@dataclass(frozen=True)
class Package:
    """A phenotype's results at one moment."""

    key: str
    full: Results
    published: Results
    definition_file: bytes
    cohort_csv: bytes
    cohort_xlsx: bytes  # empty if the list is longer than a sheet


@dataclass(frozen=True, eq=False)
class _Stored:
    full: str  # JSON
    published: str
    definition_file: str
    cohort_csv: Ints  # its bytes
    cohort_xlsx: Ints


_RESULTS = TypeAdapter(Results)


def current_package(workspace: Workspace, cohort: Cohort, phenotype: Phenotype) -> Package | None:
    """The results of the list as it stands, if they have been worked out."""
    stored = stored_fit(workspace, cohort, phenotype.id)
    if stored is None or stored[0].built < phenotype.wanted:
        return None
    try:
        key = _key(workspace, phenotype, stored[0].folder, _other_lists(workspace, cohort, phenotype))
        return open_package(workspace, cohort, phenotype, key)
    except NotFoundError:
        return None


def selects_nobody(workspace: Workspace, cohort: Cohort, phenotype: Phenotype) -> bool:
    """Whether it is already known that there is no list to describe."""
    stored = stored_fit(workspace, cohort, phenotype.id)
    if stored is None or stored[0].built < phenotype.wanted:
        return False
    return not selected_by(stored[1], chosen_cutoff(workspace, phenotype.id)).top


def open_package(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, key: str) -> Package:
    """The results that a page showed, so that a download holds the same. The key must be hexadecimal."""
    try:
        stored = files.load(_Stored, _folder(workspace, cohort, phenotype, key))
    except files.DamagedError as error:
        raise NotFoundError("These results are no longer kept. Open the Results page again.") from error
    full, published = _RESULTS.validate_json(stored.full), _RESULTS.validate_json(stored.published)
    tables = stored.cohort_csv.tobytes(), stored.cohort_xlsx.tobytes()
    return Package(key, full, published, stored.definition_file.encode(), *tables)


def request_results(workspace: Workspace, phenotype: Phenotype) -> None:
    """Have a worker work them out."""
    with workspace.write() as db:
        enqueue(db, RESULTS, phenotype.id, phenotype.cohort_id, "long")


def prepare_results(workspace: Workspace, phenotype_id: int, progress: Progress = no_progress) -> None:
    """Work out and store a phenotype's results, in a worker."""
    make_package(workspace, phenotype_id, progress)


def make_package(workspace: Workspace, phenotype_id: int, progress: Progress = no_progress) -> Package:
    """Work out the results of the list as it stands, and keep them."""
    phenotype = get_phenotype(workspace, phenotype_id)
    cohort = get_cohort(workspace, phenotype.cohort_id)
    progress("Ranking", 0)
    fit_row, fit = current_fit(workspace, cohort, phenotype_id)
    phenotype = replace(get_phenotype(workspace, phenotype_id), definition=fit.definition, revision=fit_row.revision)
    other_lists, cutoff = _other_lists(workspace, cohort, phenotype), chosen_cutoff(workspace, phenotype_id)
    key, chosen = _key(workspace, phenotype, fit_row.folder, other_lists), selected_by(fit, cutoff)
    if not chosen.top:
        raise UserError(f"The list holds no {cohort.unit} yet. Add an anchor, or move the cut-off.")

    index, rows, selected = (
        open_index(workspace, cohort).index,
        fit.ranking.order[: chosen.top],
        selected_rows(fit, cutoff),
    )
    table = cohort_table(workspace, cohort, phenotype, fit, rows, progress)
    progress("Describing the list", 1)
    least, first = workspace.settings.small_cell_threshold, np.full(index.size, "NaT", "datetime64[s]")
    first[rows] = table.first_evidence.to_numpy("datetime64[s]")
    listed = Listed(
        selected,
        fit.anchoring.anchored,
        fit.anchoring.vetoed,
        fit.labels > 0,
        characteristics_of(index, least),
        telling_codes(index, selected, least),
        other_lists,
        by_period(first, least),
    )

    sample = latest_sample(workspace, phenotype)
    is_current = (
        sample is not None
        and sample.top == chosen.top
        and not changes_since(workspace, cohort, phenotype, open_review(workspace, sample))
    )

    def results(threshold: int) -> str:
        description = describe_list(listed, threshold)
        validation = latest_report(workspace, phenotype, full=threshold == NO_SUPPRESSION)
        if validation and not is_current and threshold != NO_SUPPRESSION:
            validation = _of_earlier_list(validation, chosen.top, index.size)
        tested = validation_sentences(validation, is_current)
        methods = methods_paragraph(phenotype.name, cohort.unit, fit, chosen.basis, description.flow, tested)
        about = threshold, fit_row.revision, now(), chosen.basis, describe(fit.definition)
        return _RESULTS.dump_json(Results(*about, description, validation, methods)).decode()

    cohort_xlsx = np.frombuffer(to_xlsx({"Cohort": table}) if len(table) <= MAX_ROWS else b"", np.uint8)
    table["first_evidence"] = table.first_evidence.dt.strftime("%Y-%m-%dT%H:%M:%S")
    definition_file, cohort_csv = (
        write_definition(workspace, phenotype, with_validation=is_current).decode(),
        np.frombuffer(to_csv(table), np.uint8),
    )
    folder = _folder(workspace, cohort, phenotype, key)
    folder.parent.mkdir(exist_ok=True)
    files.remove(folder)  # it may be damaged
    files.save(_Stored(results(NO_SUPPRESSION), results(least), definition_file, cohort_csv, cohort_xlsx), folder)
    files.keep_newest(folder.parent.glob("[!.]*"), _KEPT)
    return open_package(workspace, cohort, phenotype, key)


def _of_earlier_list(report: ValidationReport, top: int, patients: int) -> ValidationReport:
    """Without the numbers that, taken from those of today's list, could count the few who make the difference."""
    shown = replace(report.shown, views={"model": report.shown.views["model"]})
    differences = abs((shown.selected or 0) - top), abs((shown.patients or 0) - patients)
    if any(is_small(difference, report.threshold) for difference in differences):
        shown = replace(shown, selected=None)
    return replace(report, shown=shown)


def _other_lists(workspace: Workspace, cohort: Cohort, phenotype: Phenotype) -> dict[str, Bools]:
    """Who each of the cohort's other phenotypes selects, as far as it has been fitted."""
    lists = {}
    for other in list_phenotypes(workspace, cohort):
        if other.id != phenotype.id and (stored := stored_fit(workspace, cohort, other.id)):
            lists[other.name] = selected_rows(stored[1], chosen_cutoff(workspace, other.id))
    return {name: selected for name, selected in lists.items() if selected.any()}


def _key(workspace: Workspace, phenotype: Phenotype, fit: str, other_lists: dict[str, Bools]) -> str:
    """A digest of all that the results depend on."""
    sample = latest_sample(workspace, phenotype)
    with workspace.read() as db:
        judged = last_label(db, phenotype.id), sample, sample and errors_seen_at(db, phenotype.id, sample.number)
    settings = version("anchorlab"), workspace.settings.small_cell_threshold, chosen_cutoff(workspace, phenotype.id)
    digest = hashlib.sha256(repr((phenotype.name, phenotype.description, fit, judged, settings)).encode())
    for name, selected in other_lists.items():
        digest.update(name.encode() + selected.tobytes())
    return digest.hexdigest()[:16]


def _folder(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, key: str) -> Path:
    return folder_of(workspace, cohort) / "results" / f"{phenotype.id}-{key}"
