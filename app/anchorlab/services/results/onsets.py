"""Who has a phenotype and since when, by its list or by a release. A worker prepares this for cohort logic."""

import hashlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from anchorlab.core.anchors.definition import Anchor
from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.results.cohort_logic import Occurrences
from anchorlab.core.scoring.reasons import reasons_for
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import get_cohort
from anchorlab.services.cohorts.indexing.indexes import folder_of, load_or_build, open_index
from anchorlab.services.cohorts.records import records_of_rows
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, selected_rows
from anchorlab.services.phenotypes.fits import current_fit, stored_fit
from anchorlab.services.phenotypes.labels import labels_of
from anchorlab.services.phenotypes.phenotypes import get_phenotype
from anchorlab.services.scoring.phenotype_table import Released, released_column
from anchorlab.services.scoring.releases import at_home, digest_of, list_releases, scorer_of_release
from anchorlab.services.workbench.exports import evidence_of, first_evidence_times, strongest_terms
from anchorlab.store import files, jobs
from anchorlab.store.cohorts import Cohort
from anchorlab.store.fits import Release
from anchorlab.store.phenotypes import Phenotype

ONSETS = "onsets"  # the kind of job; its subject is the phenotype
_KEPT = 200  # per cohort
_BATCH = 200  # patients whose records are in memory at once


def stored_onsets(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, release: Release | None
) -> Occurrences | None:
    """Those selected, each with the time of their first evidence. None while a worker, who is asked, prepares it."""
    fit = stored_fit(workspace, cohort, phenotype.id)
    if source := release or (fit[0].folder if fit and fit[0].built >= phenotype.wanted else None):
        with suppress(files.DamagedError):
            return files.load(Occurrences, _folder(workspace, cohort, phenotype, source))
    with workspace.write() as db:
        last = jobs.latest_job(db, ONSETS, phenotype.id)
        if not (last and last.is_open):
            jobs.enqueue(db, ONSETS, phenotype.id, cohort.id, "long")
    if last and last.state == "failed":
        raise UserError(f"The list of “{phenotype.name}” could not be prepared, and is being tried again. {last.error}")
    return None


def prepare_onsets(workspace: Workspace, phenotype_id: int, progress: Progress = no_progress) -> None:
    """The job: prepare the phenotype's list and each of its releases, unless that has been done."""
    phenotype = get_phenotype(workspace, phenotype_id)
    cohort = get_cohort(workspace, phenotype.cohort_id)
    progress("Dating the evidence", 0)
    fit_row, fit = current_fit(workspace, cohort, phenotype_id)
    folder = _folder(workspace, cohort, phenotype, fit_row.folder)
    files.keep_newest(folder.parent.glob("[!.]*"), _KEPT)

    def of_list() -> Occurrences:
        has = selected_rows(fit, chosen_cutoff(workspace, phenotype_id))
        rows = np.flatnonzero(has)
        evidence = evidence_of(workspace, cohort, fit, rows)
        return Occurrences(has, rows, first_evidence_times(workspace, cohort, fit.definition, rows, evidence))

    load_or_build(Occurrences, folder, of_list)
    for release in list_releases(workspace, phenotype):
        build = partial(_of_release, workspace, cohort, Released(phenotype, release), progress)
        load_or_build(Occurrences, _folder(workspace, cohort, phenotype, release), build)


def _of_release(workspace: Workspace, cohort: Cohort, released: Released, progress: Progress) -> Occurrences:
    index, has = open_index(workspace, cohort).index, released_column(workspace, cohort, released).selected
    scorer = at_home(workspace, cohort, scorer_of_release(workspace, released.release))
    definition, rows = scorer.definition, np.flatnonzero(has)
    anchors = {anchor.text: anchor for anchor in definition.anchors}
    evidence: list[list[Anchor]] = []
    for start in range(0, len(rows), _BATCH):
        progress(f"Dating the evidence of release {released.release.name}", start / len(rows))
        records = records_of_rows(workspace, cohort, index, rows[start : start + _BATCH].tolist())
        for reasons in reasons_for(scorer, scorer.score(scorer.index_of(records))):
            met = [anchors[reason.text] for reason in reasons if reason.kind == "anchor"]
            terms = {reason.text: reason.weight or 0 for reason in reasons if reason.kind in ("term", "near miss")}
            evidence.append(met or strongest_terms(definition, terms))
    return Occurrences(has, rows, first_evidence_times(workspace, cohort, definition, rows, evidence))


def _folder(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, source: Release | str) -> Path:
    """Named by all that decides it: a fit's folder and the cut-off, or a release's model and the labels."""
    if isinstance(source, str):
        basis: object = source, chosen_cutoff(workspace, phenotype.id)
    else:
        basis = (
            digest_of(workspace, source),
            sorted((ids, label.verdict) for ids, label in labels_of(workspace, phenotype.id).items()),
        )
    return folder_of(workspace, cohort) / "onsets" / hashlib.sha256(repr(basis).encode()).hexdigest()[:16]
