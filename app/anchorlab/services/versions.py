"""Replace a cohort's records, all or nothing."""

from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
from sqlalchemy import Connection

from anchorlab.core.arrangement import Arrangement, arrange
from anchorlab.core.errors import UserError
from anchorlab.core.index import Progress, no_progress
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.records import Records, Unit
from anchorlab.services.fit_requests import request_fit
from anchorlab.services.indexes import write_index
from anchorlab.services.workspace import Workspace
from anchorlab.store import arrays, cohorts, records
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import list_phenotypes
from anchorlab.store.schema import now

_ABANDONED_AFTER = timedelta(hours=1)  # far longer than any step of an import takes


@dataclass(frozen=True)
class CohortSettings:
    name: str
    unit: Unit
    languages: list[str]
    cue_lists: dict[str, str]
    synthetic: bool = False

    @classmethod
    def of(cls, cohort: Cohort) -> "CohortSettings":
        return cls(cohort.name, cohort.unit, cohort.languages, cohort.cue_lists, cohort.synthetic)


def stored_records(workspace: Workspace, cohort: Cohort) -> Records:
    with workspace.read() as db:
        return records.read_records(db, cohort.version_id)


def publish_version(
    workspace: Workspace, base: Cohort | None, settings: CohortSettings, rows: Records, progress: Progress = no_progress
) -> Cohort:
    """Make these the records of a new cohort, or of `base` if nobody has changed it meanwhile."""
    arrangement = arrange(rows, settings.unit)
    with workspace.write() as db:
        version_id, folder = cohorts.start_version(
            db,
            made_for=settings.name,
            number=base.version + 1 if base else 1,
            unit=settings.unit,
            languages=settings.languages,
            cue_lists=settings.cue_lists,
        )
    try:
        lexicon = write_index(workspace.derived / folder, arrangement, settings.languages, settings.cue_lists, progress)
        _insert(workspace, version_id, arrangement.records, lexicon, progress)
        with workspace.write() as db:
            return _switch(db, base, settings, version_id, _counts(arrangement, lexicon))
    except BaseException:
        with workspace.write() as db:
            cohorts.touch_version(db, version_id, retired=True)
        raise
    finally:
        clean_up_versions(workspace)


def clean_up_versions(workspace: Workspace) -> None:
    """Delete the rows and files of versions that were replaced, and of imports that failed or were killed."""
    folders = list(workspace.derived.iterdir())  # listed first: a version's row is always older than its folder
    with workspace.read() as db:
        unused = cohorts.unused_versions(db, now() - _ABANDONED_AFTER)
    for version_id in unused:
        for table in records.TABLES:
            more = True
            while more:
                with workspace.write() as db:
                    more = records.delete_batch(db, table, version_id)
        with workspace.write() as db:
            cohorts.delete_version(db, version_id)
    with workspace.read() as db:
        kept = cohorts.version_folders(db)
    for folder in folders:
        if folder.name not in kept:
            arrays.remove(folder)


def _insert(workspace: Workspace, version_id: int, rows: Records, lexicon: Lexicon, progress: Progress) -> None:
    dictionary = pd.DataFrame(
        {
            "name": lexicon.names,
            "kind": lexicon.kinds,
            "description": lexicon.descriptions,
            "patients": lexicon.patients,
        }
    )
    done, total = 0, sum(map(len, (rows.patients, rows.notes, rows.events, rows.hierarchy, dictionary)))
    for table, batch in records.batches(rows, dictionary):
        with workspace.write() as db:
            if not cohorts.touch_version(db, version_id):
                raise _overtaken()
            records.insert_batch(db, table, version_id, batch)
        done += len(batch)
        progress("Saving the records", done / total)


def _switch(
    db: Connection, base: Cohort | None, settings: CohortSettings, version_id: int, counts: dict[str, int]
) -> Cohort:
    key = base.id if base else settings.name
    current = cohorts.get_cohort(db, key, lock=True)
    if (current and current.version_id) != (base and base.version_id):
        raise _overtaken()
    if not cohorts.touch_version(db, version_id, counts=counts):
        raise _overtaken()
    if current:
        cohorts.retire_versions(db, current)
        cohorts.change_cohort(db, current.id, version_id=version_id)
        for phenotype in list_phenotypes(db, current.id):
            request_fit(db, phenotype)
    else:
        cohorts.add_cohort(db, settings.name, version_id, settings.synthetic)
    published = cohorts.get_cohort(db, key)
    assert published is not None
    return published


def _overtaken() -> UserError:
    return UserError("Someone else changed this cohort in the meantime, so nothing was saved. Try again.")


def _counts(arrangement: Arrangement, lexicon: Lexicon) -> dict[str, int]:
    rows = arrangement.records
    stays = pd.concat([part[["patient_id", "visit_id"]] for part in (rows.patients, rows.notes, rows.events)])
    return {
        "rows": len(arrangement.rows),
        "patients": int(arrangement.rows.patient_id.nunique()),
        "stays": len(stays[stays.visit_id != ""].drop_duplicates()),
        "notes": len(rows.notes),
        "events": len(rows.events),
        "features": len(lexicon.names),
    }
