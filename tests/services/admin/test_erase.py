import numpy as np
import pytest
from sqlalchemy import select

from anchorlab.core.errors import UserError
from anchorlab.core.index.index import no_progress
from anchorlab.services.admin.erase import delete_cohort, erase_pending, pending_erasures, request_erasure
from anchorlab.services.cohorts.cohorts import get_cohort
from anchorlab.services.cohorts.subcohorts import make_subcohort
from anchorlab.services.imports import uploads
from anchorlab.services.imports.add_records import add_records, import_records
from anchorlab.services.imports.plan import current_plan
from anchorlab.services.imports.run_import import run_import
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.labels import labels_of, set_bookmark, set_label
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.store.accounts import AccessScope
from anchorlab.store.audit import Actor, add_entry, audit_log
from anchorlab.store.engine.database import all_tables
from anchorlab.store.validation import gold_labels, replace_gold_labels
from tests.support.building import definition_of, records_of

ID, WORD = "A-7731-QX", "zygomaticoplasty"


def holders(workspace):
    """The files and the tables in which the id or the word can be found."""
    found = {file.name: file.read_bytes() for file in workspace.home.rglob("*") if file.is_file()}
    found |= {str(file): file.read_bytes() for file in workspace.derived.rglob("*") if file.is_file()}
    with workspace.read() as db:
        found |= {name: repr(db.execute(select(table)).all()).encode() for name, table in all_tables().tables.items()}
    return {name for name, content in found.items() if ID.encode() in content or WORD.encode() in content}


def upload(workspace, cohort, name, content):
    draft = uploads.start_import(workspace, cohort.id, "tester")
    with uploads.receiving(workspace, draft, name) as sink:
        sink.write(content.encode())
    current_plan(workspace, draft)
    return draft


@pytest.fixture
def small(workspace):
    notes = {f"P{number}": f"Confused, day {number}. " * 20 for number in range(200)} | {ID: f"Confused after {WORD}."}
    return import_records(workspace, "small", records_of(notes, patients=[{"patient_id": ID, "age": "80"}])).cohort


def test_an_erasure_just_as_an_import_ends_is_no_fault_and_leaves_no_report(workspace, small, monkeypatch):
    def add_and_then_erase(*arguments, **options):
        imported = add_records(*arguments, **options)
        request_erasure(workspace, imported.cohort, [ID])
        erase_pending(workspace, small.id)
        return imported

    monkeypatch.setattr("anchorlab.services.imports.run_import.add_records", add_and_then_erase)
    draft = upload(workspace, small, "night.csv", f"patient_id,text\n{ID},More on {WORD}.\nP200,Slept well.\n")
    run_import(workspace, draft.id, no_progress)
    assert get_cohort(workspace, small.id).counts["patients"] == 201
    assert holders(workspace) == set()


def test_no_byte_of_an_erased_patient_is_left_anywhere(workspace, small):
    table = f"patient_id,note_type,text\n{ID},Nursing,More on {WORD}.\n,Nursing,A rejected row on {WORD}.\n"
    run_import(workspace, upload(workspace, small, f"{ID}.csv", table).id, no_progress)
    upload(workspace, small, "unfinished.csv", table)
    parent = get_cohort(workspace, small.id)
    child = make_subcohort(workspace, parent, "child", np.arange(5))
    grandchild = make_subcohort(workspace, child, "grandchild", np.arange(3))
    with workspace.write() as db:
        add_entry(db, Actor("tester"), "viewed a patient", f"searched for {ID}", AccessScope(child.id, child.name), ID)
    delete_cohort(workspace, child)
    for cohort in (parent, grandchild):
        phenotype = create_phenotype(workspace, cohort, "Delirium", definition_of("confused"), "tester")
        set_label(workspace, phenotype.id, (ID, ""), "yes", "tester", f"Had {WORD}")
        set_label(workspace, phenotype.id, ("P0", ""), "no", "tester")
        set_bookmark(workspace, phenotype.id, (ID, ""), True, "tester")
        current_fit(workspace, cohort, phenotype.id)
        with workspace.write() as db:
            replace_gold_labels(db, phenotype.id, {(ID, ""): True, ("P0", ""): False})
            add_entry(
                db, Actor("tester"), "viewed a patient", f"searched for {ID}", AccessScope(cohort.id, cohort.name), ID
            )
    assert holders(workspace) > {"notes", "labels", "gold_labels", "audit_log", "mappings", "rejected.csv", "plan.json"}

    assert request_erasure(workspace, parent, [f" {ID} "]) == [parent, grandchild]

    def stop_halfway(step, _):
        if step == "Wiping the last traces":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        erase_pending(workspace, parent.id, stop_halfway)
    request_erasure(workspace, parent, [ID])  # asking again finishes it, although no cohort has the patient any more
    erase_pending(workspace, parent.id)

    assert holders(workspace) == set()
    assert [get_cohort(workspace, each.id).counts["patients"] for each in (parent, grandchild)] == [200, 2]
    assert list(labels_of(workspace, phenotype.id)) == [("P0", "")]
    assert current_fit(workspace, get_cohort(workspace, grandchild.id), phenotype.id)[1].labels.tolist() == [-1, 0]
    with workspace.read() as db:
        assert gold_labels(db, phenotype.id) == {("P0", ""): False}
        assert db.scalars(select(audit_log.c.detail)).all() == ["searched for (erased)"] * 3


def test_another_cohorts_patient_with_the_same_id_is_left_alone(workspace, small):
    other = import_records(workspace, "other", records_of({ID: "Someone else."})).cohort
    phenotype = create_phenotype(workspace, other, "Delirium", definition_of(), "tester")
    set_label(workspace, phenotype.id, (ID, ""), "yes", "tester")
    request_erasure(workspace, small, [ID])
    erase_pending(workspace, small.id)
    assert (get_cohort(workspace, other.id), list(labels_of(workspace, phenotype.id))) == (other, [(ID, "")])


def test_an_unknown_id_and_a_cohorts_last_patient_are_refused(workspace, small):
    with pytest.raises(UserError, match="no patient “p1”"):
        request_erasure(workspace, small, [ID, "p1"])
    make_subcohort(workspace, small, "only them", np.arange(1))
    with pytest.raises(UserError, match="leave “only them” with no patient"):
        request_erasure(workspace, small, [ID])
    assert not pending_erasures(workspace, small.id)


def test_a_subcohort_under_way_cannot_bring_the_patient_back(workspace, small):
    request_erasure(workspace, small, [ID])

    def erase_meanwhile(step, _):
        if step == "Saving the records":
            erase_pending(workspace, small.id)

    with pytest.raises(UserError, match="Someone else changed"):
        make_subcohort(workspace, small, "late", np.arange(5), erase_meanwhile)
    assert "notes" not in holders(workspace)


def test_an_import_that_gets_in_first_does_not_stop_an_erasure(workspace, small):
    def import_meanwhile(step, _):
        if step == "Reading the notes" and get_cohort(workspace, small.id) == small:
            import_records(workspace, "small", records_of({"new": "Calm."}))

    request_erasure(workspace, small, [ID])
    erase_pending(workspace, small.id, import_meanwhile)
    assert (holders(workspace), get_cohort(workspace, small.id).counts["patients"]) == (set(), 201)


def test_deleting_a_cohort_does_not_lose_its_pending_erasure(workspace, small, anchorlab):
    child = make_subcohort(workspace, small, "child", np.arange(5))
    with workspace.write() as db:
        add_entry(db, Actor("tester"), "viewed a patient", "", AccessScope(small.id, small.name), ID)
    request_erasure(workspace, small, [ID])
    assert anchorlab("cohort", "delete", "--cohort", "small", "--yes").code == 0
    assert (holders(workspace), get_cohort(workspace, child.id).counts["patients"]) == (set(), 4)


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_no_byte_of_an_erased_patient_is_left_in_the_files_of_postgres(workspace, small):
    def files_holding_them():
        with workspace.read() as db:
            db.exec_driver_sql("CHECKPOINT")
            return db.exec_driver_sql(
                "SELECT relname FROM pg_class, pg_read_binary_file(pg_relation_filepath(oid)) AS content "
                "WHERE relkind IN ('r', 'i', 't') AND relnamespace <> 'pg_catalog'::regnamespace "
                f"AND (position('{ID}'::bytea IN content) > 0 OR position('{WORD}'::bytea IN content) > 0)"
            ).all()

    request_erasure(workspace, small, [ID])
    assert {("notes",), ("erasures",)} <= set(files_holding_them())
    erase_pending(workspace, small.id)
    assert files_holding_them() == []
