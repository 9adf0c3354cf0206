"""A restore undoes no erasure and no withdrawal of access, and brings back no stale result."""

import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import select

from anchorlab.services.accounts import sessions, users
from anchorlab.services.admin.backup import back_up
from anchorlab.services.admin.erase import delete_cohort, erase_pending, request_erasure
from anchorlab.services.admin.restore import restore
from anchorlab.services.base.settings import Settings
from anchorlab.services.base.workspace import open_workspace
from anchorlab.services.cohorts.cohorts import cohort_named, list_cohorts, rename_cohort
from anchorlab.services.cohorts.ledger import read_ledger
from anchorlab.services.cohorts.subcohorts import make_subcohort
from anchorlab.services.cohorts.versions import CohortSettings
from anchorlab.services.imports.add_records import add_records, import_records
from anchorlab.services.phenotypes.labels import labels_of, set_label
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.services.scoring.phenotype_table import released_table
from anchorlab.services.scoring.releases import create_release
from anchorlab.store import files
from anchorlab.store.engine.database import all_tables
from tests.support.building import definition_of, records_of
from tests.support.people import PASSWORD, TESTER

ID, NAME, CODE = "A-7731-QX", "Quillfeather", "rare-99173"
one_database = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


def traces(workspace):
    """The files, members of archives and tables in which the patient's id, name or code can be found."""
    contents = {str(path): path.read_bytes() for path in workspace.home.rglob("*") if path.is_file()}
    for path in workspace.home.rglob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            contents |= {f"{path}/{name}": archive.read(name) for name in archive.namelist()}
    with workspace.read() as db:
        contents |= {name: repr(db.execute(select(rows)).all()).encode() for name, rows in all_tables().tables.items()}
    signs = [sign.lower().encode() for sign in (ID, NAME, CODE)]
    return {name for name, content in contents.items() if any(sign in content.lower() for sign in signs)}


def erase(workspace, name="ward"):
    request_erasure(workspace, cohort := cohort_named(workspace, name), [ID])
    erase_pending(workspace, cohort.id)


@pytest.fixture
def ward(workspace):
    notes = {f"P{number}": "Confused." if number < 10 else "Hernia repair." for number in range(40)}
    events = [{"patient_id": own, "source": "dx", "code": "common"} for own in notes]
    links = [{"source": "dx", "code": code, "parent": "any"} for code in ("common", CODE)]
    events.append({"patient_id": ID, "source": "dx", "code": CODE})
    records = records_of(notes | {ID: f"Mrs {NAME} is confused."}, events, hierarchy=links)
    return import_records(workspace, "ward", records).cohort


def test_an_erased_patient_is_nowhere_in_the_data_folder_not_even_after_a_restore(workspace, ward, tmp_path):
    phenotype = create_phenotype(workspace, ward, "Delirium", definition_of("confused", "dx:any"), "tester")
    set_label(workspace, phenotype.id, (ID, ""), "yes", "tester", NAME)
    create_release(workspace, ward, phenotype, "1", "tester")
    only_them = make_subcohort(workspace, ward, "only them", np.arange(1))
    make_subcohort(workspace, ward, "part", np.arange(5))
    back_up(workspace, tmp_path / "backup", "tester")
    set_label(workspace, phenotype.id, ("P20", ""), "no", "tester")
    copy = restore(workspace, tmp_path / "backup", "tester", replace=True).safety_copy
    for name, held in (("0009", ID), ("0008", "P1")):
        with closing(sqlite3.connect(workspace.safety_copies / f"before-upgrade-from-{name}.db")) as db, db:
            db.execute("CREATE TABLE notes AS SELECT ? AS patient_id", [held])
    assert traces(workspace) > {"notes", "hierarchy", "labels", f"{copy}/tables/notes.jsonl"}

    delete_cohort(workspace, only_them)
    rename_cohort(workspace, ward, "renamed")
    erase(workspace, "renamed")
    assert traces(workspace) == set()
    assert {path.name for path in workspace.safety_copies.iterdir()} == {copy.name, "before-upgrade-from-0008.db"}

    assert restore(workspace, tmp_path / "backup", "tester", replace=True).erased == 1
    assert traces(workspace) == set()
    assert [(cohort.name, cohort.counts["patients"]) for cohort in list_cohorts(workspace)] == [
        ("part", 4),
        ("ward", 40),
    ]
    restore(workspace, copy, "tester", replace=True)  # it has lost the patient and nothing else
    assert list(labels_of(workspace, phenotype.id)) == [("P20", "")]


@one_database
def test_a_patient_who_was_imported_again_after_an_erasure_comes_back_from_a_later_backup(workspace, ward, tmp_path):
    erase(workspace)
    cohort, records = cohort_named(workspace, "ward"), records_of({ID: "Has consented again."})
    add_records(workspace, cohort, CohortSettings.of(cohort), records, brings_back_erased=True)
    back_up(workspace, tmp_path / "backup", "tester")
    assert restore(workspace, tmp_path / "backup", "tester", replace=True).erased == 0
    assert cohort_named(workspace, "ward").counts["patients"] == 41


@one_database
def test_erasures_travel_with_backups_from_one_new_installation_to_the_next(workspace, ward, tmp_path):
    back_up(workspace, tmp_path / "before", "tester")
    erase(workspace)
    back_up(workspace, tmp_path / "after", "tester")
    feed = records_of({ID: f"Mrs {NAME} is back.", "P1": "Back too.", "P2": "Calm."})
    for name, left_out in (("second", 1), ("third", 2)):
        moved = open_workspace(Settings(home=tmp_path / name, database_url=None))
        restore(moved, tmp_path / "after", "tester")
        imported = import_records(moved, "ward", feed)
        assert (imported.changes.erased, traces(moved)) == (left_out, set())
        if name == "second":
            request_erasure(moved, imported.cohort, ["P1"])
            erase_pending(moved, imported.cohort.id)
            back_up(moved, tmp_path / "after", "tester")
    erasures = read_ledger(moved).erasures
    restore(moved, tmp_path / "after", "tester", replace=True)
    assert read_ledger(moved).erasures == erasures
    assert restore(moved, tmp_path / "before", "tester", replace=True).erased == 2
    assert traces(moved) == set()


@one_database
def test_an_index_that_cannot_be_deleted_is_overwritten(workspace, ward, monkeypatch):
    monkeypatch.setattr(files, "remove", lambda _: None)  # as on Windows, while another process has it mapped
    erase(workspace)
    assert (workspace.derived / ward.folder).exists()
    assert traces(workspace) == set()


@one_database
def test_a_patient_who_has_only_a_label_can_still_be_erased(workspace):
    cohort = import_records(workspace, "ward", records_of({"P1": "Confused."})).cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition_of(), "tester")
    set_label(workspace, phenotype.id, (ID, ""), "yes", "tester")
    erase(workspace)
    assert traces(workspace) == set()


@one_database
def test_a_release_that_takes_the_id_of_a_discarded_one_gives_its_own_patients(workspace, ward, tmp_path):
    words = (("confused", "!hernia"), ("hernia", "!confused"))
    made = [create_phenotype(workspace, ward, anchors[0], definition_of(*anchors), "tester") for anchors in words]
    back_up(workspace, tmp_path / "backup", "tester")
    create_release(workspace, ward, made[0], "1", "tester")
    assert released_table(workspace, ward)["confused (1)"].sum() == 11
    restore(workspace, tmp_path / "backup", "tester", replace=True)
    restored = cohort_named(workspace, "ward")
    create_release(workspace, restored, made[1], "1", "tester")
    assert released_table(workspace, restored)["hernia (1)"].sum() == 30


def test_tokens_stay_revoked_and_accounts_closed_but_a_standby_takes_what_it_is_given(workspace, tmp_path):
    def works(where, token):
        return sessions.recognise(where, "token", token, False) is not None

    stays, leaves = (users.add_user(workspace, TESTER, name, password=PASSWORD) for name in ("Stays", "Leaves"))
    revoked, kept = (sessions.add_token(workspace, TESTER, stays, purpose) for purpose in ("revoked", "kept"))
    back_up(workspace, tmp_path / "first", "tester")
    standby = open_workspace(Settings(home=tmp_path / "standby", database_url=None))
    restore(standby, tmp_path / "first", "tester")
    later = sessions.add_token(workspace, TESTER, stays, "later")
    back_up(workspace, tmp_path / "second", "tester")
    restore(standby, tmp_path / "second", "tester", replace=True)
    assert works(standby, later)

    for where in (workspace, standby):
        sessions.revoke_token(where, TESTER, stays, sessions.list_tokens(where, stays)[0].id)
        users.change_user(where, TESTER, leaves, disabled=True)
    for where, name in ((workspace, "first"), (workspace, "second"), (standby, "first")):
        restore(where, tmp_path / name, "tester", replace=True)
        assert (works(where, revoked), works(where, kept)) == (False, True)
        assert [user.name for user in users.list_users(where) if user.disabled] == ["Leaves"]
