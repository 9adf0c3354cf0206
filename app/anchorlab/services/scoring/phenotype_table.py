"""What a cohort's released phenotypes say of its patients, one at a time or as a table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Floats
from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.prose import counted
from anchorlab.core.records.tables import Records
from anchorlab.core.scoring.reasons import Reason, reasons_for
from anchorlab.services.base.jobs import request_for_page
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import folder_of, load_or_build, open_index
from anchorlab.services.phenotypes.anchors import anchoring_of
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff
from anchorlab.services.phenotypes.labels import label_signs, labels_of
from anchorlab.services.phenotypes.phenotypes import existing_revision, list_phenotypes
from anchorlab.services.scoring.releases import at_home, digest_of, latest_release, scorer_of_release
from anchorlab.store import cohorts, jobs
from anchorlab.store.cohorts import Cohort
from anchorlab.store.fits import Release
from anchorlab.store.phenotypes import Phenotype

SCORE_RELEASES = "releases"  # the kind of job; its subject is the cohort
# A page itself applies a release to a cohort up to this size, which takes about a tenth of a second.
_QUICK = {"notes": 5_000, "events": 50_000}


class StillScoringError(UserError):
    """A worker is applying the releases to the cohort, which takes too long for a page to wait."""


@dataclass(frozen=True)
class Released:
    """A phenotype with one of its releases."""

    phenotype: Phenotype
    release: Release


@dataclass(frozen=True)
class Finding:
    """What one released phenotype says of one patient."""

    released: Released
    selected: bool
    labelled: bool
    vetoed: bool
    score: float | None
    reasons: list[Reason]


@dataclass(frozen=True, eq=False)
class Column:
    """One release, applied to a whole cohort. Shapes: [row]."""

    score: Floats
    selected: Bools


def list_released(workspace: Workspace, cohort: Cohort) -> list[Released]:
    """The latest release of each phenotype that has one."""
    latest = ((phenotype, latest_release(workspace, phenotype)) for phenotype in list_phenotypes(workspace, cohort))
    return [Released(phenotype, release) for phenotype, release in latest if release]


def released_column(workspace: Workspace, cohort: Cohort, released: Released) -> Column:
    """Everyone's score in a release, and whether it selects them. A yes or no label, however recent, decides that.

    A page that finds this not yet worked out asks a worker for it, and gets a StillScoringError.
    """
    column = _before_labels(workspace, cohort, released)
    signs = label_signs(open_index(workspace, cohort).index, labels_of(workspace, released.phenotype.id))
    return Column(column.score, np.where(signs == 0, column.selected, signs > 0))


def released_table(workspace: Workspace, cohort: Cohort) -> pd.DataFrame:
    """A row for each patient, and for each released phenotype a 0 or 1 and a score."""
    index = open_index(workspace, cohort).index
    if not (all_released := list_released(workspace, cohort)):
        raise UserError(f"No phenotype of “{cohort.name}” has been released. Release one on its History page.")
    columns: list[pd.Series] = [pd.Series(index.patient_ids, name="patient_id")]
    if cohort.unit == "stay":
        columns.append(pd.Series(index.visit_ids, name="visit_id"))
    for released in all_released:
        column = released_column(workspace, cohort, released)
        title = f"{released.phenotype.name} ({released.release.name})"
        columns.append(pd.Series(column.selected.astype(int), name=title))
        columns.append(pd.Series(column.score.round(8), name=f"{title} score"))
    return pd.concat(columns, axis="columns")


def findings_for(workspace: Workspace, cohort: Cohort, records: Records) -> list[Finding]:
    """What each released phenotype says of the one row of the cohort whose records these are."""
    findings = []
    for released in list_released(workspace, cohort):
        scorer = at_home(workspace, cohort, scorer_of_release(workspace, released.release))
        scores = scorer.score(index := scorer.index_of(records))
        (selected,), (score,) = scorer.selected(scores), scores.score.tolist()
        if scorer.lacks_clusters and _folder_of(workspace, cohort, released).exists():  # the cohort has them
            column = _before_labels(workspace, cohort, released)
            row = open_index(workspace, cohort).index.row_of(*index.ids_of(0))
            selected, score = column.selected[row], float(column.score[row])
        (sign,) = label_signs(index, labels_of(workspace, released.phenotype.id))
        findings.append(
            Finding(
                released,
                selected=bool(sign > 0 if sign else selected),
                labelled=bool(sign),
                vetoed=bool(scores.whole_anchoring.vetoed[0]),
                score=None if np.isnan(score) else score,
                reasons=reasons_for(scorer, scores)[0],
            )
        )
    return findings


def difference_from_list(workspace: Workspace, cohort: Cohort, released: Released) -> str | None:
    """What to say of a version 1 release, which kept only a score, if it does not select the list that was chosen."""
    scorer, chosen = scorer_of_release(workspace, released.release), chosen_cutoff(workspace, released.phenotype.id)
    if scorer.boundary or (chosen is None and scorer.cutoff < 1):
        return None
    selects = "it may select others than"
    if chosen and not _needs_worker(workspace, cohort, released):
        count = int(released_column(workspace, cohort, released).selected.sum())
        if count == chosen.top:
            return None
        selects = f"it selects {counted(count, cohort.unit)}, which differs from"
    chosen_list = f"the chosen list of {chosen.top:,}" if chosen else "the list that was chosen"
    return (
        f"Release “{released.release.name}” of “{released.phenotype.name}” is from an older Anchorlab, which did not "
        f"keep the cut-off: {selects} {chosen_list}. Release it again to get that list."
    )


def score_releases(workspace: Workspace, cohort_id: int, progress: Progress = no_progress) -> None:
    """Apply the latest releases to the whole cohort, unless that has been done."""
    with workspace.read() as db:
        cohort = cohorts.get_cohort(db, cohort_id)
    if cohort is None:
        return
    all_released = list_released(workspace, cohort)
    for done, released in enumerate(all_released):
        progress("Scoring the released phenotypes", done / len(all_released))
        _before_labels(workspace, cohort, released)


def why_scoring_stopped(workspace: Workspace, cohort: Cohort) -> str | None:
    """What to tell a page that waits for the releases to be applied, if that job failed or was cancelled."""
    with workspace.read() as db:
        last = jobs.latest_job(db, SCORE_RELEASES, cohort.id)
    if last is None or last.is_open or last.state == "done":
        return None
    ending = f"failed: {last.error}" if last.state == "failed" else "was cancelled."
    return f"Applying the released phenotypes {ending}"


def _before_labels(workspace: Workspace, cohort: Cohort, released: Released) -> Column:
    def build() -> Column:
        if workspace.serves_pages and not _is_small(cohort):
            raise _ask_worker(workspace, cohort)
        scorer = scorer_of_release(workspace, released.release)
        with workspace.read() as db:
            definition = existing_revision(db, released.phenotype.id, released.release.revision).definition
        by_cluster = anchoring_of(workspace, cohort, definition) if scorer.lacks_clusters and scorer.boundary else None
        scores = scorer.score(scorer.adopted(open_index(workspace, cohort).index), by_cluster)
        return Column(scores.score, scorer.selected(scores))

    if _needs_worker(workspace, cohort, released):  # or the page would wait for the worker's lock
        raise _ask_worker(workspace, cohort)
    return load_or_build(Column, _folder_of(workspace, cohort, released), build)


def _folder_of(workspace: Workspace, cohort: Cohort, released: Released) -> Path:
    """Named by the release's content, since a restore hands out its id again."""
    return folder_of(workspace, cohort) / "releases" / digest_of(workspace, released.release)


def _is_small(cohort: Cohort) -> bool:
    return all(cohort.counts[noun] <= most for noun, most in _QUICK.items())


def _needs_worker(workspace: Workspace, cohort: Cohort, released: Released) -> bool:
    return workspace.serves_pages and not _is_small(cohort) and not _folder_of(workspace, cohort, released).exists()


def _ask_worker(workspace: Workspace, cohort: Cohort) -> StillScoringError:
    with workspace.write() as db:
        failure = request_for_page(db, SCORE_RELEASES, cohort.id)
    return StillScoringError(
        f"The released phenotypes are being applied to every {cohort.unit} of “{cohort.name}”, "
        f"which takes a moment.{failure}"
    )
