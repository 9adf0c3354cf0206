"""Publish a change to a cohort's log of imports as its next version, all or nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from anchorlab.core.errors import UserError
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.records.log import KINDS, Kind, Log
from anchorlab.core.records.spool import spooled_numbers, spooling
from anchorlab.core.records.tables import Records, Unit
from anchorlab.services.base.jobs import request_fit
from anchorlab.services.base.repeating import repeating
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import free_name
from anchorlab.services.cohorts.indexing.build import Built, IndexBuilder
from anchorlab.services.cohorts.indexing.indexes import FORMAT, SINCE_REFRESH, folder_of, save_index, saved_index
from anchorlab.services.cohorts.indexing.term_meanings import carry_over, request_encoding
from anchorlab.services.cohorts.log_cache import cache_rows, cached_rows
from anchorlab.services.cohorts.retention import clean_up
from anchorlab.services.cohorts.stored_texts import OvertakenError, with_stored_texts
from anchorlab.store import cohorts, log_entries, records
from anchorlab.store.cohorts import Cohort
from anchorlab.store.engine.database import snapshot
from anchorlab.store.jobs import Job, Priority, find_jobs
from anchorlab.store.log_entries import StoredLog
from anchorlab.store.phenotypes import list_phenotypes

Finish: TypeAlias = Callable[[Connection, Cohort], None]  # runs in the transaction that publishes, and can undo it
Result = TypeVar("Result")
MOST_TRIES = 20  # each is lost only to another change that succeeded

# What a version may keep of the index before it: all that still holds, only what was read from the notes, or nothing.
Reuse: TypeAlias = Literal["all", "text", "nothing"]


@dataclass(frozen=True)
class CohortSettings:
    """What a cohort is besides its records."""

    name: str
    unit: Unit
    languages: list[str]
    cue_lists: dict[str, str]
    synthetic: bool = False
    time_zones: tuple[str, ...] = ()  # see `Cohort.time_zones`

    @classmethod
    def of(cls, cohort: Cohort) -> "CohortSettings":
        """The settings that a cohort has now."""
        zones = tuple(cohort.time_zones)
        return cls(cohort.name, cohort.unit, cohort.languages, cohort.cue_lists, cohort.synthetic, zones)


def stored_log(workspace: Workspace, cohort: Cohort | None) -> StoredLog:
    """The cohort's log of imports, or an empty one for a cohort that is yet to be. Text is fetched as it is needed."""
    if cohort is None:
        return StoredLog()
    known = cached_rows(folder_of(workspace, cohort))
    with snapshot(workspace.engine) as db:
        return with_stored_texts(workspace, log_entries.read_log(db, cohort.id, with_text=False, known=known))


def stored_records(workspace: Workspace, cohort: Cohort) -> Records:
    """All that the cohort holds, in the order in which it was imported."""
    with snapshot(workspace.engine) as db:
        return log_entries.read_log(db, cohort.id).log.records()


def publish_version(
    workspace: Workspace,
    base: Cohort | None,
    settings: CohortSettings,
    stored: StoredLog,
    log: Log,
    progress: Progress = no_progress,
    finish: Finish | None = None,
    *,
    author: str = "",
    keeps_index: bool = False,
    reuse: Reuse = "all",
) -> Cohort:
    """Make `log`, which was edited from `stored`, the log of a new cohort, or of `base` if it is still as it was read.

    Only the rows that the log has gained are written. With `keeps_index`, which is for a log that still gives the same
    records, the cohort stays at its version. A log in which stored rows were altered can `reuse` nothing.
    """
    if log.is_empty():
        raise UserError(f"That would leave “{settings.name}” with no patient. Delete that cohort instead.")
    with workspace.write() as db:
        version_id, folder = cohorts.start_version(
            db,
            made_for=_name_if_unchanged(db, base, settings, stored),
            number=base.version + 1 if base else 1,
            unit=settings.unit,
            languages=settings.languages,
            cue_lists=settings.cue_lists,
        )
        has_new_entry = any(entry.id is None for entry in log.entries)
        entry_id = log_entries.start_entry(db, version_id, author) if has_new_entry else None
    new_rows = {kind: log.tables[kind].iloc[len(stored.keys[kind]) :] for kind in KINDS}
    first_key = (entry_id or 0) * records.ROWS_PER_ENTRY
    keys = {
        kind: spooled_numbers(np.append(stored.keys[kind], np.arange(first_key, first_key + len(new_rows[kind]))))
        for kind in KINDS
    }

    def touch(**values: bool) -> bool:
        with workspace.write() as db:
            return cohorts.touch_version(db, version_id, **values)

    def insert() -> None:
        if entry_id:
            _insert(workspace, version_id, entry_id, new_rows, progress)

    try:
        with repeating(touch, workspace.settings.lease_seconds, "show that an import is alive"):
            counts, vocabulary, earlier = {}, None, None
            if keeps_index:
                insert()
            else:
                version_folder = workspace.derived / folder / f"format-{FORMAT}"
                builder = IndexBuilder(workspace.settings, settings, log, keys, version_folder, progress)
                earlier = (
                    saved_index(workspace, base)
                    if base and reuse != "nothing" and _reads_alike(base, settings)
                    else None
                )
                version_folder.mkdir(parents=True)
                built = builder.build(earlier, refresh=reuse == "text", meanwhile=insert)
                _save(builder, built, folder_of(workspace, base) if base else None, earlier is not None)
                counts, vocabulary = _counts(log, built), built.indexed.vocabulary
        with workspace.write() as db:
            name = _name_if_unchanged(db, base, settings, stored)
            if not cohorts.touch_version(db, version_id, counts=counts, retired=keeps_index):
                raise OvertakenError
            cohort_id = base.id if base else cohorts.add_cohort(db, name, version_id)
            cohorts.change_cohort(db, cohort_id, synthetic=settings.synthetic, time_zones=list(settings.time_zones))
            log_entries.save_log(db, cohort_id, stored.log, log, keys, entry_id)
            if vocabulary:
                _switch(db, cohort_id, name, version_id)
                _set_dictionary(db, cohort_id, vocabulary, earlier.indexed.vocabulary if earlier else None)
            published = cohorts.get_cohort(db, cohort_id)
            assert published is not None
            if finish:
                finish(db, published)
        return published
    except BaseException as error:
        given_up = not touch(retired=True)
        if given_up and isinstance(error, FileNotFoundError):  # whoever overtook it has cleaned its folder away
            raise OvertakenError from error
        raise
    finally:
        clean_up(workspace)


def in_turn(workspace: Workspace, cohort: Cohort, change: Callable[[Cohort], Result]) -> Result:
    """Make a change to the cohort. If another is published first, make it again to the cohort as that has left it."""
    with spooling(workspace.home):
        for _ in range(MOST_TRIES - 1):
            try:
                return change(cohort)
            except OvertakenError:
                with workspace.read() as db:
                    if (current := cohorts.get_cohort(db, cohort.id)) is None:
                        raise
                cohort = current
        return change(cohort)


def unchanged(db: Connection, cohort: Cohort) -> Cohort:
    """Hold the cohort at this version until the transaction ends."""
    current = cohorts.get_cohort(db, cohort.id, lock=True)
    if current is None or current.version_id != cohort.version_id:
        raise OvertakenError
    return current


def check_not_cancelled(db: Connection, job: Job | None) -> None:
    """Refuse to save a cancelled job's work. A worker hears of it only at its next heartbeat, which can be too late."""
    if job and find_jobs(db, id=job.id, state="cancelled"):
        raise UserError("This was cancelled, so nothing was saved.")


def _name_if_unchanged(db: Connection, base: Cohort | None, settings: CohortSettings, stored: StoredLog) -> str:
    if base is None:
        return free_name(db, settings.name)
    name = unchanged(db, base).name
    if log_entries.count_entries(db, base.id) != len(stored.numbers):  # an import of nothing new makes no version
        raise OvertakenError
    return name


def _reads_alike(base: Cohort, settings: CohortSettings) -> bool:
    return (base.languages, base.cue_lists) == (settings.languages, settings.cue_lists)


def _save(builder: IndexBuilder, built: Built, base_folder: Path | None, is_reused: bool) -> None:
    """Save all that a new version's folder begins with."""
    save_index(built, builder.folder)
    cache_rows(builder.folder, builder.log, builder.keys, base_folder if is_reused else None)
    if base_folder:
        carry_over(base_folder, builder.folder, built.indexed.vocabulary)


def _insert(
    workspace: Workspace, version_id: int, entry_id: int, new_rows: Mapping[Kind, pd.DataFrame], progress: Progress
) -> None:
    done, total = 0, sum(map(len, new_rows.values()))
    for kind, rows in new_rows.items():
        for batch in records.batches(rows):
            with workspace.write() as db:
                if not cohorts.touch_version(db, version_id):
                    raise OvertakenError
                records.insert_batch(db, kind, entry_id, batch)
            done += len(batch)
            progress("Saving the records", done / total)


def _switch(db: Connection, cohort_id: int, name: str, version_id: int) -> None:
    cohorts.retire_rivals(db, name, version_id)
    cohorts.change_cohort(db, cohort_id, version_id=version_id)
    for phenotype in list_phenotypes(db, cohort_id):
        request_fit(db, phenotype, Priority.BULK)
    request_encoding(db, cohort_id)


def _set_dictionary(db: Connection, cohort_id: int, new: Vocabulary, old: Vocabulary | None) -> None:
    has_same_terms = old is not None and (old.names, old.kinds, old.descriptions) == (
        new.names,
        new.kinds,
        new.descriptions,
    )
    if not (old and has_same_terms and records.recount_features(db, cohort_id, new.names, old.patients, new.patients)):
        terms = zip(new.names, new.kinds, new.descriptions, new.patients.tolist(), strict=True)
        records.set_features(db, cohort_id, {term[0]: term for term in terms}.values())


def _counts(log: Log, built: Built) -> dict[str, int]:
    index = built.indexed.index
    counts = {
        "rows": index.size,
        "patients": int(index.person.max(initial=-1)) + 1,
        "stays": len(log.ids(lambda rows: rows.visit_id != "")),
        "notes": len(index.notes.row),
        "events": index.events.event_count,
        "features": len(built.indexed.vocabulary.names),
    }
    return counts | {SINCE_REFRESH: built.notes_since_refresh} if built.notes_since_refresh else counts
