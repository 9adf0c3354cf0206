"""Freeze a phenotype as a scorer, and release it under a name that others can rely on."""

import hashlib
from dataclasses import replace
from functools import lru_cache
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine

from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.index.index import Index
from anchorlab.core.models.methods import is_slow
from anchorlab.core.scoring.freeze import freeze
from anchorlab.core.scoring.hierarchy import with_links_of, without_rare_codes
from anchorlab.core.scoring.scorer import Origin, Scorer
from anchorlab.ingest.exchange.model_file import read_model, write_model
from anchorlab.services.base.names import checked_name
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.maps.clusters import cluster_rule_of
from anchorlab.services.phenotypes.cutoffs import boundary_of, chosen_cutoff
from anchorlab.services.phenotypes.fits import Fit, compute_fit, current_fit, stored_fit
from anchorlab.services.phenotypes.labels import labels_of
from anchorlab.services.phenotypes.phenotypes import (
    existing_phenotype,
    existing_revision,
    get_phenotype,
    list_phenotypes,
)
from anchorlab.store import fits as store
from anchorlab.store.cohorts import Cohort
from anchorlab.store.fits import Cutoff, FitRow, Release
from anchorlab.store.phenotypes import Phenotype, Revision

_frozen = WeakKeyDictionary[Fit, dict[tuple[Origin, Cutoff | None], Scorer]]()  # for as long as the fit is in memory
_linked = WeakKeyDictionary[Index, WeakKeyDictionary[Scorer, Scorer]]()


def scorer_of_fit(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, revision: int, fit: Fit, release: str | None = None
) -> Scorer:
    """Freeze a fit, with the phenotype's cut-off as it stands."""
    origin, chosen = Origin(phenotype.name, revision, release, cohort.synthetic), chosen_cutoff(workspace, phenotype.id)
    known = _frozen.setdefault(fit, {})
    if (origin, chosen) not in known:
        index = open_index(workspace, cohort).index
        boundary, rule = boundary_of(index, fit, chosen), cluster_rule_of(workspace, cohort, fit.definition)
        scorer = freeze(origin, index, fit.definition, fit.ranking.model, cohort.cue_lists, boundary, rule)
        known[origin, chosen] = replace(scorer, time_zones=tuple(cohort.time_zones[:1]))
    return known[origin, chosen]


def at_home(workspace: Workspace, cohort: Cohort, scorer: Scorer) -> Scorer:
    """The scorer with the links of rare codes, which it borrows from its own cohort's hierarchy."""
    if not scorer.known_codes:
        return scorer
    index = open_index(workspace, cohort).index
    known = _linked.setdefault(index, WeakKeyDictionary())
    if scorer not in known:
        known[scorer] = replace(with_links_of(scorer, index), known_codes={})
    return known[scorer]


def model_file_of(workspace: Workspace, cohort: Cohort, scorer: Scorer) -> bytes:
    """The file to hand out. It shows no code that is rare now, even if an older release holds one."""
    return write_model(without_rare_codes(scorer, open_index(workspace, cohort).index)).encode()


def forget_rare_codes(workspace: Workspace, cohort: Cohort) -> None:
    """Take out of the cohort's stored releases the links of the codes that are rare now, as after an erasure."""
    for phenotype in list_phenotypes(workspace, cohort):
        for release in list_releases(workspace, phenotype):
            if (scorer := scorer_of_release(workspace, release)).hierarchy or scorer.known_codes:
                model = model_file_of(workspace, cohort, scorer).decode()
                with workspace.write() as db:
                    store.replace_model(db, release.id, model)
    _read.cache_clear()


def create_release(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, name: str, author: str, revision: int | None = None
) -> Release:
    """Release a revision, by default the one that `phenotype` shows, with today's records, labels and cut-off."""
    name, revision = checked_name(name, "release"), revision or phenotype.revision
    with workspace.read() as db:
        chosen = existing_revision(db, phenotype.id, revision)
        _check_free(db, phenotype, name)
    if not any(anchor.is_positive for anchor in chosen.definition.anchors):
        raise UserError(f"Revision {revision} has no anchor, so it finds no {cohort.unit}. Release one that has.")
    fit = _fit_of(workspace, cohort, get_phenotype(workspace, phenotype.id), chosen)
    model = write_model(scorer_of_fit(workspace, cohort, phenotype, revision, fit, name))
    with workspace.write() as db:
        _check_free(db, existing_phenotype(db, phenotype.id, lock=True), name)
        store.add_release(db, phenotype.id, name, revision, author, model)
        return store.list_releases(db, phenotype.id)[0]


def list_releases(workspace: Workspace, phenotype: Phenotype) -> list[Release]:
    """A phenotype's releases, newest first."""
    with workspace.read() as db:
        return store.list_releases(db, phenotype.id)


def latest_release(workspace: Workspace, phenotype: Phenotype) -> Release | None:
    """A phenotype's newest release, if it has any."""
    return next(iter(list_releases(workspace, phenotype)), None)


def scorer_of_release(workspace: Workspace, release: Release) -> Scorer:
    """The scorer that a release froze."""
    return _read(workspace.engine, release)[0]


def digest_of(workspace: Workspace, release: Release) -> str:
    """A hash of all that a release holds, for naming what is derived from it."""
    return _read(workspace.engine, release)[1]


def choose_release(workspace: Workspace, phenotype: Phenotype, name: str | None, current: bool) -> Release | None:
    """The named release or else the latest. None stands for the phenotype as it is now."""
    if current and name is not None:
        raise UserError("Ask either for a release or for the current revision, not both.")
    releases = [] if current else list_releases(workspace, phenotype)
    for release in releases:
        if name is None or release.name == checked_name(name, "release"):
            return release
    if name is not None:
        remedy = f"Choose one of: {', '.join(release.name for release in releases)}" if releases else "It has none yet"
        raise NotFoundError(f"“{phenotype.name}” has no release “{name}”. {remedy}.")
    return None


def choose_scorer(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, release: str | None = None, current: bool = False
) -> Scorer:
    """The named release or else the latest. With none, or with `current`, the phenotype as the workbench shows it."""
    if chosen := choose_release(workspace, phenotype, release, current):
        return scorer_of_release(workspace, chosen)
    if not any(anchor.is_positive for anchor in phenotype.definition.anchors):
        raise UserError(f"“{phenotype.name}” has no anchor, so it has no model. Add one first.")
    row, fit = _stored(workspace, cohort, phenotype) or current_fit(workspace, cohort, phenotype.id)
    return scorer_of_fit(workspace, cohort, phenotype, row.revision, fit)


def _check_free(db: Connection, phenotype: Phenotype, name: str) -> None:
    if any(release.name == name for release in store.list_releases(db, phenotype.id)):
        raise UserError(f"There is already a release “{name}”, and a release never changes. Choose another name.")


def _stored(workspace: Workspace, cohort: Cohort, phenotype: Phenotype) -> tuple[FitRow, Fit] | None:
    """The stored fit, if it is up to date."""
    stored = stored_fit(workspace, cohort, phenotype.id)
    return stored if stored and stored[0].built >= phenotype.wanted else None


def _fit_of(workspace: Workspace, cohort: Cohort, latest: Phenotype, revision: Revision) -> Fit:
    if (stored := _stored(workspace, cohort, latest)) and stored[1].definition == revision.definition:
        return stored[1]
    if is_slow(revision.definition):
        first = "Wait" if revision.definition == latest.definition else "Restore it, wait"
        raise UserError(
            f"Revision {revision.number} takes long to fit. {first} until the list is up to date, and then release it."
        )
    return compute_fit(workspace, cohort, revision.definition, labels_of(workspace, latest.id))


@lru_cache(maxsize=64)
def _read(engine: Engine, release: Release) -> tuple[Scorer, str]:
    with engine.connect() as db:
        model = store.model_of(db, release.id)
    if model is None:
        raise NotFoundError("This release no longer exists. Reload the page.")
    return read_model(model.encode()), hashlib.sha256(f"{release.created_at} {model}".encode()).hexdigest()[:32]
