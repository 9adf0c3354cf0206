"""Add records to a new or an existing cohort."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.prose import counted
from anchorlab.core.records.spool import spooling
from anchorlab.core.records.tables import Records, SourceTable, Unit
from anchorlab.core.text.assertion.cues import load_cues
from anchorlab.ingest.values.centuries import KnownTimes
from anchorlab.ingest.values.time_zones import checked_zone
from anchorlab.services.base.names import checked_name
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.cohorts import cohort_if_any
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.ledger import erasure_test
from anchorlab.services.cohorts.versions import CohortSettings, Finish, in_turn, publish_version, stored_log
from anchorlab.services.imports.changes import Changes, PlannedImport, plan_import
from anchorlab.services.imports.language_fit import advice_on
from anchorlab.store.cohorts import Cohort
from anchorlab.store.log_entries import StoredLog

_NOTES_SAMPLED = 2_000  # to tell their language
_TELLING_SHARE = 0.01  # of the notes; fewer would be no more than 20 of that sample


@dataclass(frozen=True)
class Imported:
    """The cohort after an import, and what the import did."""

    cohort: Cohort
    changes: Changes
    notices: list[str]  # those of the changes, and more


def site_cue_lists(workspace: Workspace) -> dict[str, str]:
    """The text of each of the site's own cue lists, by the name of its file."""
    return {file.name: file.read_text("utf-8-sig") for file in sorted((workspace.home / "cues").glob("*.toml"))}


def settings_for(
    workspace: Workspace,
    base: Cohort | None,
    name: str,
    languages: Sequence[str],
    unit: Unit | None,
    time_zone: str = "",
) -> CohortSettings:
    """The settings for an import. What is not given is the cohort's own or, for a new one, English and the patient."""
    if base and unit not in (None, base.unit):
        raise UserError(f"“{base.name}” ranks each {base.unit}. To rank each {unit}, import into a new cohort.")
    cue_lists = (base.cue_lists if base else {}) | site_cue_lists(workspace)
    cues = load_cues(languages or (base.languages if base else ["en"]), cue_lists)
    return CohortSettings(
        name=base.name if base else checked_name(name, "cohort"),
        unit=base.unit if base else unit or "patient",
        languages=[cue_list.language for cue_list in cues.lists],
        cue_lists=cue_lists,
        time_zones=(checked_zone(time_zone),) if time_zone else tuple(base.time_zones if base else ()),
    )


def known_times(workspace: Workspace, base: Cohort | None) -> KnownTimes | None:
    """What lets new files' two-digit years follow the dates that the cohort has."""

    def middle_times(cohort: Cohort) -> "pd.Series[pd.Timestamp]":
        index = open_index(workspace, cohort).index
        parts = (pd.Series(part.time).groupby(part.row).median() for part in (index.notes, index.events))
        times: pd.Series[pd.Timestamp] = pd.concat(parts)
        return times.set_axis(pd.Index(index.patient_ids, dtype="str").take(times.index.to_numpy()))

    return partial(middle_times, base) if base else None


def import_records(
    workspace: Workspace,
    name: str,
    records: Records,
    languages: Sequence[str] = (),
    unit: Unit | None = None,
    synthetic: bool = False,
    progress: Progress = no_progress,
    origins: Sequence[SourceTable] = (),
) -> Imported:
    """Add records to the cohort of this name, which is created if it is new."""
    base = cohort_if_any(workspace, name)
    settings = replace(settings_for(workspace, base, name, languages, unit), synthetic=synthetic)
    add = partial(add_records, workspace, records=records, progress=progress, origins=origins)
    return add_in_turn(workspace, base, settings, add)


def add_in_turn(
    workspace: Workspace,
    base: Cohort | None,
    settings: CohortSettings,
    add: Callable[[Cohort | None, CohortSettings], Imported],
) -> Imported:
    """Call `add`, and again after any change that gets in first. That can be an import that creates the same cohort."""
    if base is None:
        try:
            with spooling(workspace.home):
                return add(None, settings)
        except UserError:
            base = cohort_if_any(workspace, settings.name)
            if base is None or (base.unit, base.languages) != (settings.unit, settings.languages):
                raise
            settings = replace(settings, time_zones=settings.time_zones or tuple(base.time_zones))
    # What this import leaves as it was follows the cohort.
    kept = [name for name, value in vars(CohortSettings.of(base)).items() if getattr(settings, name) == value]

    def add_to(current: Cohort) -> Imported:
        now = CohortSettings.of(current)
        return add(current, replace(settings, **{name: getattr(now, name) for name in kept}))

    return in_turn(workspace, base, add_to)


def preview_changes(
    workspace: Workspace,
    base: Cohort | None,
    settings: CohortSettings,
    records: Records,
    origins: Sequence[SourceTable] = (),
    only_adds: bool = False,
    brings_back_erased: bool = False,
) -> Changes:
    """What `add_records` would do. It saves nothing."""
    stored = stored_log(workspace, base)
    return _planned(workspace, stored, base, settings, records, origins, only_adds, brings_back_erased).changes


def add_records(
    workspace: Workspace,
    base: Cohort | None,
    settings: CohortSettings,
    records: Records,
    progress: Progress = no_progress,
    finish: Finish | None = None,
    *,
    origins: Sequence[SourceTable] = (),
    author: str = "",
    only_adds: bool = False,
    brings_back_erased: bool = False,
) -> Imported:
    """Log an import, and publish the cohort with its records. `finish` runs even if there is nothing new.

    With `only_adds`, no file replaces or corrects an earlier one, though a record's id still does. Patients who
    were erased from the cohort are left out, unless it `brings_back_erased`.
    """
    if base:
        progress("Joining the records that are there", 0)
    stored = stored_log(workspace, base)
    planned = _planned(workspace, stored, base, settings, records, origins, only_adds, brings_back_erased)
    changes, settings = planned.changes, planned.settings
    cohort = publish_version(
        workspace, base, settings, stored, planned.log, progress, finish, author=author, keeps_index=not changes.changed
    )
    notices = list(changes.notices)
    if changes.changed:
        notices += filter(None, [_language_advice(base, planned), _outside_stays(cohort)])
    return Imported(cohort, changes, notices)


def _planned(
    workspace: Workspace,
    stored: StoredLog,
    base: Cohort | None,
    settings: CohortSettings,
    records: Records,
    origins: Sequence[SourceTable],
    only_adds: bool,
    brings_back_erased: bool,
) -> PlannedImport:
    if base is None:
        _check_new(records, settings.unit)
        return plan_import(stored, settings, records, origins, only_adds)
    was_erased = None if brings_back_erased else erasure_test(workspace, base)
    planned = plan_import(stored, settings, records, origins, only_adds, was_erased)
    # Once anything else has been added, nobody can promise that a cohort holds no real patient.
    synthetic = base.synthetic and (settings.synthetic or not planned.changes.changed)
    is_read_anew = (settings.languages, settings.cue_lists) != (base.languages, base.cue_lists)
    notices = [*planned.changes.notices, *filter(None, [_other_zone(base, settings)])]
    changes = replace(planned.changes, changed=planned.changes.changed or is_read_anew, notices=notices)
    return PlannedImport(planned.log, replace(planned.settings, synthetic=synthetic), changes)


def _language_advice(base: Cohort | None, planned: PlannedImport) -> str | None:
    """It is about the whole cohort, so it is not sought again for a few notes more."""
    settings, current = planned.settings, pd.Series(planned.log.current("notes"))
    is_read_alike = base and (settings.languages, settings.cue_lists) == (base.languages, base.cue_lists)
    new_notes = planned.changes.added["notes"] + planned.changes.replaced["notes"]
    if is_read_alike and new_notes < _TELLING_SHARE * len(current):
        return None
    sample = current.sample(min(len(current), _NOTES_SAMPLED), random_state=0).to_numpy()
    return advice_on(planned.log.rows("notes", sample, ["text"]).text, settings)


def _other_zone(base: Cohort, settings: CohortSettings) -> str | None:
    if not base.time_zones or not settings.time_zones or settings.time_zones[0] in base.time_zones:
        return None
    return (
        f"The cohort's time zone changes from {base.time_zones[0]} to {settings.time_zones[0]}. Its earlier records "
        "stay on the old clock until you add their files again."
    )


def _outside_stays(cohort: Cohort) -> str | None:
    if cohort.unit == "stay" and (extra := cohort.counts["rows"] - cohort.counts["stays"]):
        patients = counted(extra, "patient")
        return f"For {patients}, records that name no stay are ranked in a row of their own, with no stay id."
    return None


def _check_new(records: Records, unit: Unit) -> None:
    parts = (records.patients, records.notes, records.events)
    if all(part.empty for part in parts):
        raise UserError("These files hold no patients, notes or events. Check that they are the right ones.")
    if unit == "stay" and not any((part.visit_id != "").any() for part in parts):
        raise UserError("These records have no stay ids. Rank patients, or give a column the role of the stay id.")
