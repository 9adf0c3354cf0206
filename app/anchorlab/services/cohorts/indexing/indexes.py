"""A cohort's index files: written at import, mapped on demand, and rebuilt from the database if they are damaged."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

from filelock import FileLock

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.errors import UserError
from anchorlab.core.features.as_of import live_index
from anchorlab.core.features.matrix import Features, build_features, feature_scope
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.index.long_arrays import building_in
from anchorlab.core.records.spool import spooling
from anchorlab.services.base.jobs import request_for_page
from anchorlab.services.base.parallel import cores_of
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.build import LONG_ARRAYS, Built, IndexBuilder, Indexed
from anchorlab.services.cohorts.stored_texts import with_stored_texts
from anchorlab.store import cohorts, files, log_entries, records
from anchorlab.store.cohorts import Cohort
from anchorlab.store.engine.database import snapshot

T = TypeVar("T")

FORMAT = 7  # raise it whenever the same records would give another index; old files are then rebuilt
SINCE_REFRESH = "notes_since_refresh"  # the key in a cohort's counts, which is there only if there are any
_SCOPES_KEPT = 8  # matrices on disk per cohort, besides the default one
REINDEX = "index"  # the kind of job; its subject is the cohort
# A page waits for the index of a cohort up to this size, which takes a few seconds to build.
_QUICK = {"notes": 10_000, "events": 50_000}


class RebuildingError(UserError):
    """A worker is rebuilding the index, which takes too long for a page to wait."""


def folder_of(workspace: Workspace, cohort: Cohort) -> Path:
    """Where anything derived from the cohort's current records belongs. It is deleted with them."""
    return workspace.derived / cohort.folder / f"format-{FORMAT}"


def notes_since_refresh(cohort: Cohort) -> int:
    """How many notes have been added or removed since the cohort's words and phrases were chosen."""
    return cohort.counts.get(SINCE_REFRESH, 0)


def save_index(built: Built, folder: Path) -> None:
    """Save a new version's index and default matrices in its folder."""
    with building_in(folder / LONG_ARRAYS, 1):
        files.save(built.indexed, folder / "index")
        files.save(built.features, folder / _features_name(Definition()))
    files.remove(folder / LONG_ARRAYS)


def saved_index(workspace: Workspace, cohort: Cohort) -> Built | None:
    """What `save_index` saved for the cohort, unless it is missing or damaged."""
    folder = folder_of(workspace, cohort)
    try:
        indexed, features = (
            load_saved(Indexed, folder / "index"),
            load_saved(Features, folder / _features_name(Definition())),
        )
    except files.DamagedError:
        return None
    return Built(indexed, features, notes_since_refresh(cohort))


def open_index(workspace: Workspace, cohort: Cohort, progress: Progress = no_progress) -> Indexed:
    """The cohort's index, which is rebuilt first if it is missing or damaged."""

    def rebuild() -> Indexed:
        progress("Reading the records", 0)
        with snapshot(workspace.engine) as db:
            current = cohorts.get_cohort(db, cohort.id)
            if current is None or current.version_id != cohort.version_id:
                raise UserError("This cohort's records have just changed. Try again.")
            stored = with_stored_texts(workspace, log_entries.read_log(db, cohort.id, with_text=False))
            # The version's fits know its terms by number, so terms that were carried over must come out the same.
            text_terms = records.text_terms(db, cohort.id) if notes_since_refresh(cohort) else None
        builder = IndexBuilder(workspace.settings, cohort, stored.log, stored.keys, folder.parent, progress)
        return builder.build(text_terms=text_terms).indexed

    folder = folder_of(workspace, cohort) / "index"
    if workspace.serves_pages and any(cohort.counts[noun] > most for noun, most in _QUICK.items()):
        try:
            return load_saved(Indexed, folder)
        except files.DamagedError:
            raise _ask_for_rebuild(workspace, cohort) from None
    return load_or_build(Indexed, folder, spooling(workspace.home)(rebuild))


def reindex(workspace: Workspace, cohort_id: int, progress: Progress) -> None:
    """Rebuild the index and the default matrices, if they are missing or damaged."""
    _cached.cache_clear()  # this process may have mapped the files before they were lost
    with workspace.read() as db:
        cohort = cohorts.get_cohort(db, cohort_id)
    if cohort:
        open_index(workspace, cohort, progress)
        open_features(workspace, cohort, Definition())


def open_features(workspace: Workspace, cohort: Cohort, definition: Definition) -> Features:
    """The patient-by-feature matrices for a definition's period, window and sources."""
    folder = folder_of(workspace, cohort)

    def build() -> Features:
        others = [path for path in folder.glob("features-*") if path.name != _features_name(Definition())]
        files.keep_newest(others, _SCOPES_KEPT)
        indexed = open_index(workspace, cohort)
        live = live_index(indexed.index, definition)
        return build_features(live, indexed.vocabulary, feature_scope(definition))

    return load_or_build(Features, folder / _features_name(definition), build, cores_of(workspace.settings))


def load_or_build(kind: type[T], folder: Path, build: Callable[[], T], cores: int = 1) -> T:
    """The value saved in the folder. If it is missing or damaged, one process builds it while the others wait."""
    with suppress(files.DamagedError):
        return load_saved(kind, folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        try:
            return load_saved(kind, folder)
        except files.DamagedError:
            files.remove(folder)
        long_arrays = folder.with_name(f".{folder.name}{LONG_ARRAYS}")
        try:
            with building_in(long_arrays, cores):
                value = build()
                folder.parent.mkdir(parents=True, exist_ok=True)  # an import may have replaced the version meanwhile
                files.save(value, folder)
        except FileNotFoundError as error:
            if folder.parent.is_dir():
                raise
            raise UserError("This cohort's records have just changed. Try again.") from error
        finally:
            files.remove(long_arrays)
        return load_saved(kind, folder)


_cached = lru_cache(maxsize=12)(files.load)


def load_saved(kind: type[T], folder: Path) -> T:
    """The value saved in the folder, mapped once in each process. Raises DamagedError if there is none."""
    return cast(Callable[[type[T], Path], T], _cached)(kind, folder)


def _ask_for_rebuild(workspace: Workspace, cohort: Cohort) -> RebuildingError:
    with workspace.write() as db:
        cohorts.get_cohort(db, cohort.id, lock=True)
        failure = request_for_page(db, REINDEX, cohort.id)
    return RebuildingError(
        f"The search index of “{cohort.name}” is being rebuilt from its records. Nothing is lost. "
        f"Try again in a minute or two.{failure}"
    )


def _features_name(definition: Definition) -> str:
    return "features-" + hashlib.sha256(repr(feature_scope(definition)).encode()).hexdigest()[:16]
