"""Work out what adding records would do to a cohort, and say it in words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from anchorlab.core.prose import counted, in_series
from anchorlab.core.records.attributes import unpacked_patients
from anchorlab.core.records.editing import leaving_out, with_events_completed, with_import
from anchorlab.core.records.harmonising import known_spellings, with_known_labels, with_patient_ids
from anchorlab.core.records.log import KINDS, PATIENT_KINDS, Kind, Log, LoggedFile
from anchorlab.core.records.merge import among, distinct, is_in
from anchorlab.core.records.replacement import Effects
from anchorlab.core.records.spool import by_batches, kept
from anchorlab.core.records.tables import IDS, Records, SourceTable
from anchorlab.ingest.values.stays import undated_diagnoses, with_stay_dates
from anchorlab.ingest.values.time_zones import AlignedRecords, aligned, without_zones
from anchorlab.services.cohorts.versions import CohortSettings
from anchorlab.store.log_entries import StoredLog

_FILES_NAMED = 5
_COUNTED: tuple[Kind, ...] = ("notes", "events")


@dataclass(frozen=True)
class Changes:
    """What an import does to a cohort. The counts are of "patients", "stays", "notes" and "events"."""

    added: dict[str, int]
    replaced: dict[str, int]  # old ones that give way to a new one, which does not count as added
    removed: dict[str, int]
    changed: bool  # False if the cohort holds all of it already
    notices: list[str]
    erased: int = 0  # the files' patients who were erased from the cohort, and so are left out

    def summary(self, done: bool) -> str:
        """In one sentence: "Added 2 notes; replaced 1 note." or, if not `done`, "This will add 2 notes; replace..."."""
        if not self.changed:
            held = "all of the other patients' records" if self.erased else "all of these records"
            return f"Nothing {'was' if done else 'will be'} added: the cohort already holds {held}."
        verbs = ("added", "replaced", "removed") if done else ("add", "replace", "remove")
        clauses = [
            f"{verb} {', '.join(counted(count, noun.removesuffix('s')) for noun, count in counts.items() if count)}"
            for verb, counts in zip(verbs, (self.added, self.replaced, self.removed), strict=True)
            if any(counts.values())
        ]
        if not clauses:
            were = "were" if done else "will be"
            return f"No patient, note or event is new. Attributes, codes or language settings {were} updated."
        return f"{'; '.join(clauses).capitalize()}." if done else f"This will {'; '.join(clauses)}."


@dataclass(frozen=True, eq=False)
class PlannedImport:
    """A cohort's log and settings as they will be once an import is published."""

    log: Log
    settings: CohortSettings
    changes: Changes


def plan_import(
    stored: StoredLog,
    settings: CohortSettings,
    records: Records,
    origins: Sequence[SourceTable],
    only_adds: bool,
    was_erased: Callable[[str], bool] | None = None,
) -> PlannedImport:
    """Write the records as the cohort does, add them to its log in memory, and compare."""
    before, notices, erased = stored.log, [], set[str]()
    if isinstance(records, AlignedRecords):
        alignment = aligned(records.zoned, settings.time_zones)
        records, settings = without_zones(alignment.zoned), replace(settings, time_zones=alignment.zones)
        notices += replace(alignment, doubtful=False).notices  # the reader has said that
    if before.entries:
        parts = (records.patients, records.notes, records.events, records.retractions)
        new_ids = pd.concat([part.patient_id for part in parts], ignore_index=True)
        if renamed := _respellings(new_ids, before):
            records = with_patient_ids(records, renamed)
            notices.append(_joined_ids(renamed))
        if was_erased and (erased := _still_erased(new_ids, renamed, before, was_erased)):
            records, origins = leaving_out(erased, records, origins)
            notices.append(
                f"The records of {counted(len(erased), 'erased patient')} are left out, unless you choose "
                "“Bring back erased patients” (on the command line, --bring-back-erased)."
            )
        records = _dated_by_known_stays(records, before, notices)
        note_types = before.rows("notes", before.current("notes"), ["note_type"]).note_type
        records = with_known_labels(records, note_types, before.tables["events"])
    earlier, dated = _dated_by_new_stays(before, records.patients, notices)
    if all(getattr(records, kind).empty for kind in KINDS):
        after, effects = before, Effects()
    else:
        after, effects = with_import(earlier, records, origins, only_adds)
        effects.replaced["events"] += dated
    notices += _about_earlier_files(replace(stored, log=earlier), effects)
    notices += _about_replaced_attributes(before, after)
    return PlannedImport(after, settings, replace(_compared(before, after, effects, notices), erased=len(erased)))


def _still_erased(
    new_ids: "pd.Series[str]", renamed: dict[str, str], log: Log, was_erased: Callable[[str], bool]
) -> set[str]:
    """The ids of those who were erased and have not been brought back, even if the file has other leading zeros."""
    widths = {0 if len(known) < len(new) else len(known) for new, known in renamed.items()}

    def spellings(patient_id: str) -> set[str]:
        return {patient_id, *(patient_id.lstrip("0").zfill(width) for width in widths if patient_id.isdecimal())}

    erased = {new for new in new_ids.unique().tolist() if new not in renamed and any(map(was_erased, spellings(new)))}
    return erased.difference(log.ids(lambda rows: rows.patient_id.isin(erased)).patient_id) if erased else erased


def _patient_rows(log: Log, patient_ids: "pd.Series[str]") -> pd.DataFrame:
    """What `Log.patients` gives for these patients."""
    current = log.current("patients")
    return unpacked_patients(
        log.rows("patients", current[is_in(log.tables["patients"].patient_id, patient_ids)[current]])
    )


def _dated_by_known_stays(records: Records, log: Log, notices: list[str]) -> Records:
    """Diagnoses are coded weeks after the stay, so they often come in a later import than it does."""
    if (undated := undated_diagnoses(records.events)).empty:
        return records
    events = with_stay_dates(records.events, _patient_rows(log, undated.patient_id), [])
    if dated := len(undated) - len(undated_diagnoses(events)):
        notices.append(f"{counted(dated, 'diagnosis code')} took the date of a stay that the cohort already has.")
    return replace(records, events=events)


def _dated_by_new_stays(log: Log, patients: pd.DataFrame, notices: list[str]) -> tuple[Log, int]:
    """The log as if these stays had come before its undated diagnoses, and how many of the cohort's that dates."""
    if not log.entries or (stays := patients[patients.visit_id != ""]).empty:
        return log, 0
    undated = undated_diagnoses(log.tables["events"])
    positions = undated.index.to_numpy()[among(undated, stays)]
    positions = positions[log.named("events")[positions]]
    events = with_stay_dates(log.rows("events", positions), stays, [])
    if not (is_dated := events.time.notna().to_numpy()).any():
        return log, 0
    if dated := int(log.mask("events", log.current("events"))[positions[is_dated]].sum()):
        notices.append(f"{counted(dated, 'diagnosis code')} that the cohort already has took the date of the stay.")
    return with_events_completed(log, positions[is_dated], kept(events, is_dated)), dated


def _about_replaced_attributes(before: Log, after: Log) -> list[str]:
    if not before.entries:
        return []
    patients = after.tables["patients"]
    is_new = after.mask("patients", after.current("patients")) & ~after.mask("patients", before.current("patients"))
    described = patients.patient_id[is_new & (patients.attributes != "{}").to_numpy()]
    if described.empty or (old := _patient_rows(before, described)).empty:
        return []
    new, lost = _patient_rows(after, old.patient_id), {}
    for name in old.columns.intersection(new.columns).difference(list(IDS)):
        was, now = (rows[[*IDS, name]][rows[name] != ""] for rows in (old, new))
        if len(losers := was.patient_id[among(was[list(IDS)], now) & ~among(was, now)]):
            lost[name] = losers
    if not lost:
        return []
    whose = counted(pd.concat(lost.values()).nunique(), "patient")
    return [f"For {whose}, a new {in_series(list(lost), 'or')} replaces the earlier one."]


def _respellings(new_ids: "pd.Series[str]", log: Log) -> dict[str, str]:
    """Which ids the cohort has with other zeros. Nearly always there is none, and that is quicker to see."""
    new_ids = pd.Series(new_ids.unique(), dtype="str")
    numbers = new_ids.str.lstrip("0")

    def is_other_spelling(ids: "pd.Series[str]") -> "pd.Series[bool]":
        is_alike = is_in(ids.str.lstrip("0"), numbers)
        return pd.Series(is_alike & ~is_in(ids, new_ids) if is_alike.any() else is_alike)

    if not any(by_batches(is_other_spelling, log.tables[kind].patient_id).any() for kind in PATIENT_KINDS):
        return {}
    return known_spellings(new_ids, log.ids(lambda rows: rows.patient_id != "").patient_id)


def _compared(before: Log, after: Log, effects: Effects, notices: list[str]) -> Changes:
    was_held, is_held = ({kind: after.mask(kind, log.current(kind)) for kind in KINDS} for log in (before, after))

    def came_and_went(kind: Kind) -> tuple[int, int]:
        return int((is_held[kind] & ~was_held[kind]).sum()), int((was_held[kind] & ~is_held[kind]).sum())

    added, replaced, removed = dict[str, int](), dict[str, int](), dict[str, int]()
    changed_rows = (kept(after.tables[kind][["patient_id"]], was_held[kind] != is_held[kind]) for kind in PATIENT_KINDS)
    affected = distinct(*changed_rows).patient_id
    both = [log.ids(lambda rows: is_in(rows.patient_id, affected)) for log in (before, after)]
    old_patients, new_patients = (set(ids.patient_id.tolist()) for ids in both)
    old_stays, new_stays = (set(ids[ids.visit_id != ""].itertuples(index=False, name=None)) for ids in both)
    added["patients"], removed["patients"] = len(new_patients - old_patients), len(old_patients - new_patients)
    added["stays"], removed["stays"] = len(new_stays - old_stays), len(old_stays - new_stays)
    for kind in _COUNTED:
        came, went = came_and_went(kind)
        replaced[kind] = min(effects.replaced.get(kind, 0), went, came)
        added[kind], removed[kind] = came - replaced[kind], went - replaced[kind]
    changed = (
        any(count for counts in (added, replaced, removed) for count in counts.values())
        or any(came_and_went("hierarchy"))
        or (
            not np.array_equal(before.current("patients"), after.current("patients"))
            and not _attribute_values(before).equals(_attribute_values(after))
        )
    )
    return Changes(added, replaced, removed, changed, notices)


def _attribute_values(log: Log) -> pd.DataFrame:
    patients = log.patients().set_index(list(IDS)).sort_index()
    filled = patients != ""
    return patients.loc[filled.any(axis=1), filled.any()]


def _joined_ids(renamed: dict[str, str]) -> str:
    new, known = next(iter(renamed.items()))
    return (
        f"{counted(len(renamed), 'patient id')} differed from the cohort's only in leading zeros, as “{new}” does from "
        f"“{known}”. Each counts as the patient whom the cohort has. If they are other people, export the ids with a "
        "prefix."
    )


def _about_earlier_files(stored: StoredLog, effects: Effects) -> list[str]:
    numbers = {file: stored.numbers[entry.id] for entry in stored.log.entries for file in entry.files}

    def named(earlier: LoggedFile) -> str:
        return f"{earlier.name} (import {numbers[earlier]})" if earlier.name else f"import {numbers[earlier]}"

    notices = [
        f"{later.name}: taken for a correction of {counted(count, 'row')} of {named(earlier)}."
        for (later, earlier), count in effects.corrected.items()
    ]
    notices += [
        f"{later.name}: most of {named(earlier)} is repeated here, but for {counted(count, 'row')}, which the cohort "
        f"keeps. If only the new records are to count, take import {numbers[earlier]} back afterwards."
        for (later, earlier), count in effects.doubtful.items()
    ]
    return notices[:_FILES_NAMED]
