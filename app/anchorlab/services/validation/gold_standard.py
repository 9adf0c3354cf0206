"""Revisions side by side, measured against imported gold labels."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection

from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.validation.bootstrap import bootstrap
from anchorlab.core.validation.metrics import Estimates
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import get_cohort
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.phenotypes.cutoffs import selected_by
from anchorlab.services.phenotypes.fits import compute_fit
from anchorlab.services.phenotypes.labels import rows_of
from anchorlab.services.phenotypes.phenotypes import existing_phenotype, existing_revision
from anchorlab.store import validation as store
from anchorlab.store.cohorts import Cohort
from anchorlab.store.fits import get_cutoff
from anchorlab.store.jobs import enqueue
from anchorlab.store.labels import Ids, current_labels
from anchorlab.store.phenotypes import Revision, list_revisions
from anchorlab.store.validation import gold_labels, last_label

COMPARISON = "comparison"  # the kind of job; its subject is the phenotype
MAX_COMPARED = 6


@dataclass(frozen=True)
class Measured:
    """One revision's figures against the gold labels."""

    revision: int
    cohort_version: int
    basis: str  # a digest of all else that the figures depend on
    selected: int
    patients: int  # those with a gold label and no label for training
    cases: int
    left_out: int  # those with both
    model: Estimates
    anchors_alone: Estimates


@dataclass(frozen=True)
class GoldComparison:
    """The revisions that were asked for, as far as they have been measured."""

    gold: int  # how many gold labels there are
    revisions: list[int]
    measured: list[Measured]
    out_of_date: bool
    errors_seen_at: int | None  # the revision at which the errors were first looked at


_MEASURED = TypeAdapter(Measured)


def list_comparable(workspace: Workspace, phenotype_id: int) -> list[Revision]:
    """The revisions that have an anchor, newest first."""
    with workspace.read() as db:
        return [revision for revision in list_revisions(db, phenotype_id) if revision.definition.anchors]


def request_comparison(workspace: Workspace, cohort: Cohort, phenotype_id: int, revisions: Collection[int]) -> None:
    """Have a worker measure these revisions."""
    with workspace.write() as db:
        existing_phenotype(db, phenotype_id, lock=True)
        _check(db, phenotype_id, revisions)
        store.choose_compared(db, phenotype_id, revisions)
        enqueue(db, COMPARISON, phenotype_id, cohort.id, "long")


def measure_requested(workspace: Workspace, phenotype_id: int, progress: Progress = no_progress) -> None:
    """The job: measure each chosen revision whose figures are missing or out of date."""
    with workspace.read() as db:
        cohort_id = existing_phenotype(db, phenotype_id).cohort_id
    cohort = get_cohort(workspace, cohort_id)
    with workspace.read() as db:
        basis = _basis(db, cohort, phenotype_id, gold_labels(db, phenotype_id))
        results = store.compared(db, phenotype_id)
    due = [revision for revision, result in results.items() if not result or result["basis"] != basis]
    for done, revision in enumerate(due):
        progress(f"Measuring revision {revision}", done / len(due))
        result = _MEASURED.dump_python(measure(workspace, cohort, phenotype_id, revision), mode="json")
        with workspace.write() as db:
            store.save_result(db, phenotype_id, revision, result)


def stored_comparison(workspace: Workspace, cohort: Cohort, phenotype_id: int) -> GoldComparison:
    """What the job has measured so far."""
    with workspace.read() as db:
        gold, results = gold_labels(db, phenotype_id), store.compared(db, phenotype_id)
        basis = _basis(db, cohort, phenotype_id, gold)
        seen_at = store.errors_seen_at(db, phenotype_id, store.GOLD)
    measured = [_MEASURED.validate_python(result) for result in results.values() if result]
    out_of_date = any(revision.basis != basis for revision in measured)
    return GoldComparison(len(gold), list(results), measured, out_of_date, seen_at)


def measure(workspace: Workspace, cohort: Cohort, phenotype_id: int, revision: int) -> Measured:
    """Measure a revision with today's cut-off and labels for training, whose patients are left out."""
    with workspace.read() as db:
        _check(db, phenotype_id, [revision])
        definition, gold = existing_revision(db, phenotype_id, revision).definition, gold_labels(db, phenotype_id)
        basis = _basis(db, cohort, phenotype_id, gold)
        labels, cutoff = current_labels(db, phenotype_id), get_cutoff(db, phenotype_id)
    if not gold:
        raise UserError("This phenotype has no gold labels. Import some, for evaluation only.")
    index, fit = open_index(workspace, cohort).index, compute_fit(workspace, cohort, definition, labels)
    rows, truth = rows_of(index, gold), np.full(index.size, -1)
    truth[rows[rows >= 0]] = np.array(list(gold.values()))[rows >= 0]
    order, top = fit.ranking.order, selected_by(fit, cutoff).top
    positions = np.flatnonzero(((truth >= 0) & (fit.labels == 0))[order])
    case, person = truth[order[positions]] == 1, index.person[order[positions]]
    if case.all() or not case.any():
        raise UserError(
            "The gold labels must hold both a yes and a no, apart from patients who are labelled for training. "
            "Import them again; if the file lists only cases, say that everyone else is a no."
        )
    return Measured(
        revision,
        cohort.version,
        basis,
        selected=top,
        patients=len(case),
        cases=int(case.sum()),
        left_out=int(np.count_nonzero(truth >= 0)) - len(case),
        model=bootstrap(case, positions < top, ranked=True, person=person),
        anchors_alone=bootstrap(case, fit.anchoring.anchored[order[positions]], ranked=False, person=person),
    )


def _check(db: Connection, phenotype_id: int, revisions: Collection[int]) -> None:
    if not 1 <= len(set(revisions)) <= MAX_COMPARED:
        raise UserError(f"Choose from 1 to {MAX_COMPARED} revisions to compare.")
    if unknown := set(revisions) - {revision.number for revision in list_revisions(db, phenotype_id)}:
        raise UserError(f"This phenotype has no revision {min(unknown)}. Choose one from its history.")


def _basis(db: Connection, cohort: Cohort, phenotype_id: int, gold: Mapping[Ids, bool]) -> str:
    cutoff = get_cutoff(db, phenotype_id)
    parts = (cohort.version_id, last_label(db, phenotype_id), cutoff and cutoff.top, sorted(gold.items()))
    return hashlib.sha256(repr(parts).encode()).hexdigest()
