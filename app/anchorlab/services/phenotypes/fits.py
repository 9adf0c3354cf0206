"""Compute a fit, publish it, and read it back."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

import numpy as np

from anchorlab.core.anchors.anchoring import Anchoring
from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.errors import UserError
from anchorlab.core.features.as_of import live_index
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.ranking.rank import Ranking, rank
from anchorlab.core.ranking.suggestions import Suggestions, suggest
from anchorlab.services.base.jobs import request_fit
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import folder_of, open_features, open_index
from anchorlab.services.cohorts.indexing.term_meanings import ENCODE, cohort_knowledge, request_encoding
from anchorlab.services.knowledge.location import open_knowledge
from anchorlab.services.phenotypes.anchors import anchoring_of
from anchorlab.services.phenotypes.labels import label_signs
from anchorlab.services.phenotypes.phenotypes import existing_phenotype
from anchorlab.store import cohorts, files, fits, jobs, phenotypes
from anchorlab.store.cohorts import Cohort
from anchorlab.store.engine.database import now
from anchorlab.store.fits import FitRow
from anchorlab.store.jobs import Priority
from anchorlab.store.labels import Ids, Label, current_labels

# A list holds still while its patients are labelled, so an older fit is kept for as long as a page shows it.
_FITS_KEPT = 4
_KEPT_AFTER_SHOWN = timedelta(minutes=10)


@dataclass(frozen=True, eq=False)
class Fit:
    """One definition and one set of labels, applied to one version of a cohort."""

    definition: Definition
    labels: Ints  # [row] 1, -1 or 0
    anchoring: Anchoring  # of the whole records, whatever the scores may see
    ranking: Ranking
    suggestions: Suggestions
    anchored_before: Bools  # [row] under the revision that was fitted before this one
    had_knowledge: bool = False  # the medical knowledge was at hand, whether or not it was of use


def compute_fit(
    workspace: Workspace, cohort: Cohort, definition: Definition, labels: Mapping[Ids, Label], wait: bool = True
) -> Fit:
    """Fit a definition, and store nothing. Unless it may `wait`, it goes without knowledge that is slow to prepare."""
    knowledge = cohort_knowledge(workspace, cohort, wait and not workspace.serves_pages)
    indexed, features = open_index(workspace, cohort), open_features(workspace, cohort, definition)
    live = live_index(indexed.index, definition)
    anchoring, signs = anchoring_of(workspace, cohort, definition), label_signs(indexed.index, labels)
    ranking = rank(indexed.index, indexed.vocabulary, features, definition, anchoring, signs, knowledge, live)
    suggestions = suggest(live, indexed.vocabulary, features, definition, anchoring, ranking)
    return Fit(definition, signs, anchoring, ranking, suggestions, np.zeros(indexed.index.size, bool), bool(knowledge))


def refit(workspace: Workspace, phenotype_id: int, progress: Progress = no_progress, wait: bool = False) -> None:
    """Fit the phenotype as it stands now, unless that has been done."""
    with workspace.read() as db:
        # Read first: whatever is read later is at least as new, and a newer change asks for another fit.
        phenotype = phenotypes.get_phenotype(db, phenotype_id)
        cohort = phenotype and cohorts.get_cohort(db, phenotype.cohort_id)
        if not phenotype or not cohort or phenotype.built == phenotype.wanted:
            return
        labels = current_labels(db, phenotype_id)
    fit = compute_fit(workspace, cohort, phenotype.definition, labels, wait)
    if last := stored_fit(workspace, cohort, phenotype_id):
        same_revision = last[0].revision == phenotype.revision
        fit = replace(fit, anchored_before=last[1].anchored_before if same_revision else last[1].anchoring.anchored)
    progress("Saving the ranking", 1)

    name = secrets.token_hex(8)
    folder = _fits_folder(workspace, cohort, phenotype_id)
    folder.mkdir(parents=True, exist_ok=True)
    files.save(fit, folder / name)
    with workspace.write() as db:
        latest = cohorts.get_cohort(db, cohort.id)
        about = {"revision": phenotype.revision, "folder": name, "anchored": int(fit.anchoring.anchored.sum())}
        published = (
            latest is not None
            and latest.version_id == cohort.version_id
            and fits.publish_fit(db, phenotype_id, phenotype.wanted, version_id=cohort.version_id, **about)
        )
        old = fits.list_fits(db, phenotype_id, cohort.version_id)[_FITS_KEPT:]
        old = [row for row in old if not row.shown_at or now() - row.shown_at > _KEPT_AFTER_SHOWN]
        fits.delete_fits(db, [row.id for row in old])
    for unused in [row.folder for row in old] + ([] if published else [name]):
        files.remove(folder / unused)


def stored_fit(
    workspace: Workspace, cohort: Cohort, phenotype_id: int, fit_id: int | None = None
) -> tuple[FitRow, Fit] | None:
    """The fit with this id if it is still kept, otherwise the newest. Its row's `built` says whether it is current."""
    with workspace.read() as db:
        rows = fits.list_fits(db, phenotype_id, cohort.version_id)
    for row in sorted(rows, key=lambda row: row.id != fit_id):
        try:
            return row, _load_fit(_fits_folder(workspace, cohort, phenotype_id) / row.folder)
        except files.DamagedError:
            with workspace.write() as db:
                fits.delete_fits(db, [row.id])
                if row is rows[0]:
                    request_fit(db, existing_phenotype(db, phenotype_id, lock=True))
    return None


def current_fit(workspace: Workspace, cohort: Cohort, phenotype_id: int) -> tuple[FitRow, Fit]:
    """A fit that includes every change made so far, computed here and now if no worker has got to it."""
    stored = stored_fit(workspace, cohort, phenotype_id)  # asks for a new one if its files are gone
    if stored and not workspace.serves_pages:
        _renew_if_uninformed(workspace, phenotype_id, stored[1])
    refit(workspace, phenotype_id, wait=True)
    if found := stored_fit(workspace, cohort, phenotype_id):
        return found
    raise UserError("This cohort's records have just changed. Try again.")


def bring_in_knowledge(workspace: Workspace, cohort_id: int, progress: Progress) -> None:
    """Encode a cohort's terms, and ask for new fits in place of those that were made without the knowledge."""
    with workspace.read() as db:
        cohort, its_phenotypes = cohorts.get_cohort(db, cohort_id), phenotypes.list_phenotypes(db, cohort_id)
    if cohort and cohort_knowledge(workspace, cohort, True, progress, spare_cores=1):  # for the edits meanwhile
        for phenotype in its_phenotypes:
            if stored := stored_fit(workspace, cohort, phenotype.id):
                _renew_if_uninformed(workspace, phenotype.id, stored[1])


def knowledge_notice(workspace: Workspace, cohort: Cohort, fit: Fit | None) -> str | None:
    """The one line that says what a fit lacks of the medical knowledge. If it is installed, a worker brings it in."""
    if fit is None or fit.had_knowledge:
        return None
    if open_knowledge() is None:
        return "The medical knowledge is not installed, so synonyms and brand names are found only from these records."
    with workspace.write() as db:
        last = jobs.latest_job(db, ENCODE, cohort.id)
        if last and last.state in ("failed", "cancelled"):
            return (
                "The medical knowledge could not be prepared for this cohort. An administrator can retry it under Jobs."
            )
        if not (last and last.is_open):
            request_encoding(db, cohort.id)
    return "The medical knowledge is being prepared for this cohort. The list will then be made again with it."


def _renew_if_uninformed(workspace: Workspace, phenotype_id: int, fit: Fit) -> None:
    if not fit.had_knowledge and open_knowledge():
        with workspace.write() as db:
            if phenotype := phenotypes.get_phenotype(db, phenotype_id, lock=True):
                request_fit(db, phenotype, Priority.BULK)


def _fits_folder(workspace: Workspace, cohort: Cohort, phenotype_id: int) -> Path:
    return folder_of(workspace, cohort) / "fits" / str(phenotype_id)


@lru_cache(maxsize=32)
def _load_fit(folder: Path) -> Fit:
    return files.load(Fit, folder)
