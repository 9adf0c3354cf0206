"""Add records to a new or an existing cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

from anchorlab.core.context.cues import load_cues
from anchorlab.core.context.language import language_advice
from anchorlab.core.errors import UserError
from anchorlab.core.growth import combine
from anchorlab.core.index import Progress, no_progress
from anchorlab.core.records import Records, Unit
from anchorlab.services.cohorts import cohort_if_any
from anchorlab.services.indexes import open_index
from anchorlab.services.names import checked_name
from anchorlab.services.versions import CohortSettings, publish_version, stored_records
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort


@dataclass(frozen=True)
class Imported:
    cohort: Cohort
    added: dict[str, int]  # how much each of the cohort's counts grew
    notices: list[str]


def site_cue_lists(workspace: Workspace) -> dict[str, str]:
    return {file.name: file.read_text("utf-8-sig") for file in sorted((workspace.home / "cues").glob("*.toml"))}


def import_records(
    workspace: Workspace,
    name: str,
    records: Records,
    languages: Sequence[str] = (),
    unit: Unit | None = None,
    synthetic: bool = False,
    progress: Progress = no_progress,
) -> Imported:
    """Languages and unit default to the cohort's own, and for a new cohort to English and the patient."""
    base = cohort_if_any(workspace, name)
    if base and unit not in (None, base.unit):
        raise UserError(f"“{base.name}” ranks each {base.unit}. To rank each {unit}, import into a new cohort.")
    settings = CohortSettings(
        name=checked_name(name, "cohort"),
        unit=base.unit if base else unit or "patient",
        languages=list(languages) or (base.languages if base else ["en"]),
        cue_lists=(base.cue_lists if base else {}) | site_cue_lists(workspace),
        synthetic=synthetic,
    )
    load_cues(settings.languages, settings.cue_lists)  # refuses a wrong language before the long work
    if base:
        progress("Joining the records that are there", 0)
        records = combine(stored_records(workspace, base), records)
    elif records.patients.empty and records.notes.empty and records.events.empty:
        raise UserError("These files hold no patients, notes or events. Check that they are the right ones.")
    cohort = publish_version(workspace, base, settings, records, progress)

    notices = [language_advice(open_index(workspace, cohort).index.stream, cohort.languages, cohort.cue_lists)]
    if not base and not unit and cohort.counts["stays"]:
        notices.append("Each patient is ranked once, over all their stays. To rank stays, import with --unit stay.")
    added = {noun: count - (base.counts[noun] if base else 0) for noun, count in cohort.counts.items()}
    return Imported(cohort, added, list(filter(None, notices)))
