"""Erase patients from a cohort and from the sub-cohorts that were made from it, and delete cohorts."""

import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection

from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.records.editing import without_patients
from anchorlab.core.records.spool import spooling
from anchorlab.services.admin.safety_copies import erase_from_safety_copies
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.ledger import Ledger, note_erasure
from anchorlab.services.cohorts.refreshing import request_refresh
from anchorlab.services.cohorts.retention import clean_up, discard_import, wipe_unused_files
from anchorlab.services.cohorts.stored_texts import OvertakenError
from anchorlab.services.cohorts.versions import CohortSettings, publish_version, stored_log
from anchorlab.services.imports.rejected_rows import named_in_rejected_rows
from anchorlab.services.imports.saved_mappings import forget_file_names
from anchorlab.services.imports.uploads import list_imports
from anchorlab.services.scoring.releases import forget_rare_codes
from anchorlab.store import cohorts, erasures, jobs
from anchorlab.store.cohorts import Cohort, descendants, nearest_ancestor
from anchorlab.store.engine.wiping import rewrite_database, wipe_last_copies

ERASURE = "erasure"  # the kind of job; its subject is the cohort


def request_erasure(workspace: Workspace, cohort: Cohort, patient_ids: Iterable[str]) -> list[Cohort]:
    """Queue the patients' erasure, unless one of them cannot be erased. Returns the cohorts that rank any of them."""
    wanted = {unicodedata.normalize("NFC", patient_id).strip() for patient_id in patient_ids}
    with workspace.read() as db:
        family, pending = _family(db, cohort.id), erasures.pending_erasures(db, cohort.id)
    ranked = [set(open_index(workspace, member).index.patient_ids) for member in family]
    if unranked := wanted.difference(pending, *ranked):  # their labels or their retracted notes may still be there
        with workspace.read() as db:
            unknown = unranked - erasures.patients_named(db, [member.id for member in family], unranked)
        if unknown:  # or only their rejected rows, unless the id is another patient's with its zeros mistyped
            numbers = {patient_id.lstrip("0") for held in ranked for patient_id in held}
            unknown -= named_in_rejected_rows(
                workspace, family, {own for own in unknown if own.lstrip("0") not in numbers}
            )
        if unknown:
            raise NotFoundError(
                f"“{cohort.name}” has no patient “{min(unknown)}”, so nobody was erased. "
                "Write the id exactly, with any leading zeros."
            )
    for member, held in zip(family, ranked, strict=True):
        if held <= wanted | pending:
            raise UserError(f"That would leave “{member.name}” with no patient. Delete that cohort instead.")
    note_erasure(workspace, family, wanted)
    with workspace.write() as db:
        _enqueue(db, cohort.id, wanted)
    return [member for member, held in zip(family, ranked, strict=True) if held & wanted]


def request_erasures_again(db: Connection, ledger: Ledger, since: datetime) -> int:
    """In a database that was just restored, queue the erasures made since its backup. Returns how many patients."""
    erased: set[str] = set()
    for cohort in cohorts.list_cohorts(db):
        if was_erased := ledger.erasure_test(cohort, since):
            held = erasures.patients_named(db, [member.id for member in _family(db, cohort.id)])
            if patient_ids := set(filter(was_erased, held)):
                _enqueue(db, cohort.id, patient_ids)
                erased |= patient_ids
    return len(erased)


def pending_erasures(workspace: Workspace, cohort_id: int) -> set[str]:
    """The patients whose erasure from the cohort has been asked for, and is not finished."""
    with workspace.read() as db:
        return erasures.pending_erasures(db, cohort_id)


def erase_pending(workspace: Workspace, cohort_id: int, progress: Progress = no_progress) -> None:
    """Carry out the erasures asked of a cohort. It can be repeated from any point: the request is the last to go."""
    if patient_ids := pending_erasures(workspace, cohort_id):
        family = _erase_from_family(workspace, cohort_id, patient_ids, progress)
        note_erasure(workspace, family, patient_ids)  # again, for a backup that was made while this was under way
        progress("Wiping the last traces", 0)
        erase_from_safety_copies(workspace, patient_ids, lambda copy: _erase_in_copy(copy, family, patient_ids))
        clean_up(workspace)
        wipe_unused_files(workspace)
        if not rewrite_database(workspace.engine):
            raise UserError(
                "The patient is gone from the cohort, but another program, such as a backup, is reading the "
                "database and keeps old copies in its files. Repeat the erasure when it has finished."
            )
        with workspace.write() as db:
            erasures.delete_erasures(db, cohort_id, patient_ids)
    if not wipe_last_copies(workspace.engine, erasures.erasures):
        raise UserError(
            "The patient is gone from the cohort, but another program is reading the database and keeps old "
            "copies in its log. They go when every Anchorlab process has stopped, or with the next erasure."
        )


def erase_all_pending(workspace: Workspace, progress: Progress = no_progress) -> None:
    """Carry out the erasures asked of every cohort, for when no worker is running."""
    while True:
        with workspace.read() as db:
            cohort_id = erasures.next_cohort_to_erase_from(db)
        if cohort_id is None:
            return
        erase_pending(workspace, cohort_id, progress)


def delete_cohort(workspace: Workspace, cohort: Cohort) -> list[int]:
    """Delete a cohort with its records, phenotypes and labels. Returns the sub-cohorts left with its erasure."""
    with workspace.write() as db:
        if not (current := cohorts.get_cohort(db, cohort.id, lock=True)):
            return []
        family = _family(db, cohort.id)
        if patient_ids := erasures.pending_erasures(db, cohort.id):
            erasures.erase_rows(db, cohort.id, patient_ids)
            for heir in family[1:]:
                _enqueue(db, heir.id, patient_ids)
        if ancestor := nearest_ancestor(db, cohort.id):  # whose later erasures must reach this one's audit entries
            erasures.hand_over_audit(db, cohort.id, ancestor)
        cohorts.retire_rivals(db, current.name, None)
        cohorts.delete_cohort(db, cohort.id)
    clean_up(workspace)
    if patient_ids:
        erase_from_safety_copies(workspace, patient_ids, lambda copy: _erase_in_copy(copy, family, patient_ids))
        rewrite_database(workspace.engine)
    wipe_last_copies(workspace.engine)
    return [heir.id for heir in family[1:]] if patient_ids else []


def _enqueue(db: Connection, cohort_id: int, patient_ids: set[str]) -> None:
    erasures.add_erasures(db, cohort_id, patient_ids)
    jobs.enqueue(db, ERASURE, cohort_id, cohort_id, "long", jobs.Priority.URGENT)


def _family(db: Connection, cohort_id: int) -> list[Cohort]:
    """The cohort and then its sub-cohorts."""
    members = (cohorts.get_cohort(db, member_id) for member_id in (cohort_id, *descendants(db, cohort_id)))
    return [member for member in members if member]


def _erase_from_family(workspace: Workspace, cohort_id: int, patient_ids: set[str], progress: Progress) -> list[Cohort]:
    done: dict[int, Cohort] = {}
    while True:
        with workspace.read() as db:  # anew each time, in case a sub-cohort is published before its parent is done
            cohort = next((member for member in _family(db, cohort_id) if member.id not in done), None)
        if cohort is None:
            return list(done.values())
        try:
            with spooling(workspace.home):
                _erase_from(workspace, cohort, patient_ids, progress)
            done[cohort.id] = cohort
        except OvertakenError:
            continue  # an import got in first


def _erase_from(workspace: Workspace, cohort: Cohort, patient_ids: set[str], progress: Progress) -> None:
    # Nothing says whose a rejected or an uploaded row is, so all of them go.
    for draft in list_imports(workspace, cohort_id=cohort.id):
        discard_import(workspace, draft)
    stored = stored_log(workspace, cohort)
    if stored.log.names_any(patient_ids):
        progress("Taking out the records", 0)
        log = without_patients(stored.log, patient_ids)
        if log.is_empty():  # as a sub-cohort in an old backup can be
            with workspace.write() as db:
                erasures.add_erasures(db, cohort.id, patient_ids)
            delete_cohort(workspace, cohort)
            return
        # Until the refresh, their notes still count towards the averages of how common words are used.
        cohort = publish_version(workspace, cohort, CohortSettings.of(cohort), stored, log, progress, request_refresh)
    forget_rare_codes(workspace, cohort)
    with workspace.write() as db:
        erasures.erase_rows(db, cohort.id, patient_ids)
        forget_file_names(db, cohort.id, patient_ids)


def _erase_in_copy(copy: Workspace, family: Sequence[Cohort], patient_ids: set[str]) -> bool:
    """From the same cohorts and from those of the same names. False if none of them has the patients."""
    with copy.write() as db:
        holders = [
            cohort
            for cohort in cohorts.list_cohorts(db)
            if any(cohort.created_at == member.created_at or cohort.name == member.name for member in family)
            and erasures.patients_named(db, [member.id for member in _family(db, cohort.id)], patient_ids)
        ]
        for cohort in holders:
            erasures.add_erasures(db, cohort.id, patient_ids)
    erase_all_pending(copy)
    return bool(holders)
