"""Ask for a map, make it, find it and delete it."""

from pathlib import Path

import numpy as np

from anchorlab.core.arrays import Bools
from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.explore.cohort_map import MapSettings, check_size, make_map
from anchorlab.core.explore.placement import Placement, place
from anchorlab.core.index.index import Index, Progress, no_progress
from anchorlab.services.base.jobs import cancel_job, latest_job
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import folder_of, load_or_build, open_index
from anchorlab.services.cohorts.patient_sets import Selection
from anchorlab.services.cohorts.scopes import window_effect
from anchorlab.store import cohorts, files
from anchorlab.store import maps as store
from anchorlab.store.cohorts import Cohort
from anchorlab.store.jobs import enqueue
from anchorlab.store.maps import Map

MAP = "map"


def list_maps(workspace: Workspace, cohort: Cohort) -> list[Map]:
    """A cohort's maps, newest first."""
    with workspace.read() as db:
        return store.find_maps(db, cohort_id=cohort.id)


def get_map(workspace: Workspace, cohort: Cohort, map_id: int) -> Map:
    """The cohort's map with this id."""
    with workspace.read() as db:
        for stored in store.find_maps(db, cohort_id=cohort.id, id=map_id):
            return stored
    raise NotFoundError("This map does not exist, or has been deleted. Choose another on the Explore page.")


def request_map(
    workspace: Workspace, cohort: Cohort, settings: MapSettings, author: str, part: Selection | None = None
) -> Map:
    """Ask for a map of the whole cohort or a part of it, to be made in the background."""
    index = open_index(workspace, cohort).index
    check_size(index, len(part.rows) if part else index.size)
    if settings.scope.window:
        window_effect(index, settings.scope.window)
    title, members = (part.title, list(map(index.ids_of, part.rows.tolist()))) if part else ("", [])
    with workspace.write() as db:
        if cohorts.get_cohort(db, cohort.id, lock=True) != cohort:
            raise _changed()
        added = store.add_map(db, cohort.id, settings, author, title, members)
        enqueue(db, MAP, added.id, cohort.id, "long")
    return added


def build_map(workspace: Workspace, map_id: int, progress: Progress = no_progress) -> None:
    """Make a map that was asked for. This is the background job."""
    with workspace.read() as db:
        wanted = next(iter(store.find_maps(db, id=map_id)), None)
        cohort = wanted and cohorts.get_cohort(db, wanted.cohort_id)
    if not wanted or not cohort or wanted.tree:
        return
    indexed = open_index(workspace, cohort)
    index = indexed.index
    mapped = make_map(index, indexed.vocabulary, wanted.settings, _members(workspace, index, wanted), progress)
    progress("Saving the map", 0.9)
    with workspace.write() as db:
        current = cohorts.get_cohort(db, cohort.id, lock=True)
        if current and current.version_id != cohort.version_id:  # a patient of the sample may have been erased
            enqueue(db, MAP, map_id, cohort.id, "long")
            return
        store.finish_map(db, wanted, index, mapped)
    placement_of(workspace, cohort, get_map(workspace, cohort, map_id))  # so that the page need not wait for it


def map_now(
    workspace: Workspace, cohort: Cohort, settings: MapSettings, author: str, progress: Progress = no_progress
) -> Map:
    """A map of the whole cohort, made here and now unless the same one has been made of today's records."""
    for kept in list_maps(workspace, cohort):
        if kept.tree and not kept.part and kept.settings == settings and kept.created_at > cohort.imported_at:
            return kept
    indexed = open_index(workspace, cohort)
    index = indexed.index
    mapped = make_map(index, indexed.vocabulary, settings, np.ones(index.size, bool), progress)
    with workspace.write() as db:
        if cohorts.get_cohort(db, cohort.id, lock=True) != cohort:
            raise _changed()
        added = store.add_map(db, cohort.id, settings, author)
        store.finish_map(db, added, index, mapped)
    return get_map(workspace, cohort, added.id)


def placement_of(workspace: Workspace, cohort: Cohort, map: Map) -> Placement | None:
    """Where a map puts today's patients. None if it is not made yet, or if its whole sample has been erased."""
    if map.tree is None:
        return None

    def build() -> Placement:
        indexed = open_index(workspace, cohort)
        index = indexed.index
        with workspace.read() as db:
            (projection, rule), sample = store.read_projection(db, map), store.read_sample(db, map.id, index)
        return place(index, indexed.vocabulary, map.settings, projection, sample, rule, _members(workspace, index, map))

    placement = load_or_build(Placement, _folder(workspace, cohort, map), build)
    return placement if placement.sampled.any() else None


def part_of(workspace: Workspace, cohort: Cohort, map: Map) -> Selection:
    """The patients that a map was asked to show."""
    return Selection(map.part, np.flatnonzero(_members(workspace, open_index(workspace, cohort).index, map)))


def delete_map(workspace: Workspace, cohort: Cohort, map: Map) -> None:
    """Delete a map, unless a phenotype's thresholds refer to it or once did."""
    with workspace.write() as db:
        if users := store.phenotypes_using(db, map):
            names = ", ".join(f"“{name}”" for name in users)
            raise UserError(f"This map is kept, because thresholds in {names} refer to its clusters, or once did.")
        store.delete_map(db, map.id)
    if job := latest_job(workspace, MAP, map.id):
        cancel_job(workspace, job)
    files.remove(_folder(workspace, cohort, map))


def _members(workspace: Workspace, index: Index, map: Map) -> Bools:
    if not map.part:
        return np.ones(index.size, bool)
    with workspace.read() as db:
        members = store.read_members(db, map.id)
    return np.array([ids in members for ids in zip(index.patient_ids, index.visit_ids, strict=True)], bool)


def _folder(workspace: Workspace, cohort: Cohort, map: Map) -> Path:
    return folder_of(workspace, cohort) / "maps" / map.key


def _changed() -> UserError:
    return UserError("This cohort has just changed, so no map was made. Try again.")
