"""Any history of imports, corrections, take-backs and erasures ends where one fresh import would."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from anchorlab.core.errors import UserError
from anchorlab.core.records.ordering import order_records
from anchorlab.ingest.read import read_records
from anchorlab.services.admin.erase import delete_cohort, erase_pending, request_erasure
from anchorlab.services.cohorts.cohorts import cohort_if_any, cohort_named
from anchorlab.services.cohorts.import_log import import_to_take_back, logged_imports, take_back
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.refreshing import refresh
from anchorlab.services.cohorts.stored_rows import rows_at, stored_attributes
from anchorlab.services.cohorts.subcohorts import make_subcohort
from anchorlab.services.cohorts.versions import stored_records
from anchorlab.services.imports.add_records import import_records, preview_changes, settings_for
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.store.records import TABLES
from tests.support.building import definition_of, records_of

one_database = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
SAYINGS = ["Confused and agitated.", "Agitated, pulled out her line.", "Slept well.", "Wound is dry.", "Eating well."]
PATIENTS = [f"p{number:02}" for number in range(24)]
NAMES = count()
STEPS = st.lists(
    st.tuples(st.sampled_from(["night", "correct", "rewrite", "retract", "take back", "erase"]), st.integers(0, 99)),
    min_size=3,
    max_size=7,
)


def read(folder, rows, name="notes.csv"):
    pd.DataFrame(rows).to_csv(folder / name, index=False)
    return read_records([folder / name])


def add(workspace, folder, rows, name="notes.csv", cohort="ward"):
    reading = read(folder, rows, name)
    return import_records(workspace, cohort, reading.records, origins=reading.origins)


def night(day):
    return [
        {"patient_id": own, "time": f"2024-03-{day:02} 08:00", "text": f"{SAYINGS[(at + day // 3) % 5]} Bed {at}."}
        for at, own in enumerate(PATIENTS)
    ]


def stored_notes(workspace):
    with workspace.read() as db:
        return db.scalar(select(func.count()).select_from(TABLES["notes"]))


def outcome(workspace, cohort):
    """The notes as the index has them, the counts, and the ranking."""
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition_of("confused"), "tester")
    ranking = current_fit(workspace, cohort, phenotype.id)[1].ranking
    notes = rows_at(workspace, cohort, "notes", range(cohort.counts["notes"]))
    assert [note.text for note in notes] == order_records(
        stored_records(workspace, cohort), "patient"
    ).tables.records().notes.text.tolist()
    return notes, cohort.counts, ranking.order.tolist(), np.nan_to_num(ranking.score).tolist()


@pytest.mark.slow
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STEPS)
def test_any_history_gives_the_records_and_the_ranking_of_one_fresh_import(workspace, tmp_path, as_if_large, steps):
    name, erased = f"ward {next(NAMES)}", set()
    history = {1: (1, night(1))}  # by import: what it is an edition of, and the rows of that edition
    add(workspace, tmp_path, night(1), cohort=name)
    for day, (step, choice) in enumerate(steps, 2):
        cohort = cohort_named(workspace, name)
        number, patient = len(logged_imports(workspace, cohort)) + 1, PATIENTS[choice % 6]
        sheets = {subject: rows for subject, rows in history.values() if isinstance(subject, int)}
        if step == "night":
            history[number] = day, [row for row in night(day) if row["patient_id"] not in erased]
            add(workspace, tmp_path, history[number][1], cohort=name)
        elif step == "correct":
            subject = sorted(sheets)[choice % len(sheets)]
            rows = [row for row in sheets[subject] if row["patient_id"] not in erased]
            rows[choice % 6] = rows[choice % 6] | {"text": f"Confused at supper on day {day}."}
            history[number] = subject, rows
            add(workspace, tmp_path, rows, "fixed.csv", name)
        elif step in ("rewrite", "retract") and patient not in erased:
            note = {"patient_id": patient, "note_id": "letter", "text": f"Letter of day {day}."}
            records = records_of([note])
            if step == "retract":
                records = type(records)(retractions=records.notes[["patient_id", "note_id"]].assign(event_id=""))
            history[number] = patient, [note] if step == "rewrite" else []
            import_records(workspace, name, records)
        elif step == "take back" and len(history) > 1:
            mistake = sorted(history)[1:][choice % (len(history) - 1)]
            take_back(workspace, cohort, import_to_take_back(workspace, cohort, mistake).id)
            del history[mistake]
        elif step == "erase" and patient not in erased:
            request_erasure(workspace, cohort, [patient])
            erase_pending(workspace, cohort.id)
            erased.add(patient)
    truth = [row for rows in dict(history.values()).values() for row in rows if row["patient_id"] not in erased]
    fresh = import_records(workspace, f"fresh {name}", records_of(truth)).cohort
    cohorts = refresh(workspace, cohort_named(workspace, name)), fresh
    assert outcome(workspace, cohorts[0]) == outcome(workspace, cohorts[1])
    for cohort in cohorts:
        delete_cohort(workspace, cohort)
    assert stored_notes(workspace) == 0


def test_an_import_writes_only_new_rows_says_what_it_does_and_can_be_taken_back(workspace, tmp_path, anchorlab):
    first = add(workspace, tmp_path, night(1)).cohort
    fixed = [night(1)[0] | {"text": "Lucid."}, *night(1)[1:], night(1)[0] | {"patient_id": "new"}]
    reading, cohort_settings = read(tmp_path, fixed, "fixed.csv"), settings_for(workspace, first, "ward", [], None)
    planned = preview_changes(workspace, first, cohort_settings, reading.records, reading.origins)
    assert planned.summary(done=False) == "This will add 1 patient, 1 note; replace 1 note."
    assert cohort_if_any(workspace, "ward") == first

    imported = add(workspace, tmp_path, fixed, "fixed.csv")
    assert (imported.changes, stored_notes(workspace)) == (planned, 26)
    assert imported.notices[0] == "fixed.csv: taken for a correction of 1 row of notes.csv (import 1)."
    listed = [line.split("\t") for line in anchorlab("cohort", "imports", "--cohort", "ward").out.splitlines()]
    assert [(line[0], *line[3:]) for line in listed] == [("1", "24 notes", "notes.csv"), ("2", "25 notes", "fixed.csv")]

    assert (
        anchorlab("cohort", "take-back", "1", "--cohort", "ward", "--yes").out
        == "ward\t25 patients\t25 notes\t0 events\n"
    )
    assert stored_notes(workspace) == 25
    for number, cause in ((1, "has been taken back"), (2, "only import")):
        with pytest.raises(UserError, match=cause):
            import_to_take_back(workspace, imported.cohort, number)


@one_database
def test_ids_that_have_lost_their_zeros_are_the_same_patients_unless_zeros_tell_patients_apart(workspace):
    import_records(workspace, "ward", records_of({"0012": "Calm.", "345": "Calm."}))
    imported = import_records(workspace, "ward", records_of({"12": "Slept.", "00345": "Slept.", "06": "Slept."}))
    assert open_index(workspace, imported.cohort).index.patient_ids == ["0012", "06", "345"]
    assert imported.notices[0].startswith("2 patient ids differed")
    assert import_records(workspace, "ward", records_of({"6": "A", "06": "B"})).cohort.counts["patients"] == 4


@one_database
def test_a_note_type_in_another_case_and_a_hierarchy_that_comes_alone_find_their_own(workspace):
    def note(note_type):
        return [{"patient_id": "1", "note_type": note_type, "text": "Calm."}]

    import_records(workspace, "ward", records_of(note("Nursing"), [{"patient_id": "1", "source": "drug", "code": "x"}]))
    links = [{"source": "code", "code": "x", "parent": "antipsychotic"}]
    held = stored_records(
        workspace, import_records(workspace, "ward", records_of(note("NURSING"), hierarchy=links)).cohort
    )
    assert (held.notes.note_type.tolist(), held.hierarchy.source.tolist()) == (["Nursing"], ["drug"])


def test_a_removed_column_is_gone_from_every_import_and_subcohort(workspace, anchorlab):
    for name, age in (("Quillfeather", "70"), ("Thistlewood", "")):
        notes = [{"patient_id": "1", "note_type": "address", "text": f"{name} Lane"}]
        cohort = import_records(
            workspace, "ward", records_of(notes, patients=[{"patient_id": "1", "name": name, "age": age}])
        ).cohort
    assert stored_attributes(workspace, cohort, ["1"]) == [("1", "", {"age": "70", "name": "Thistlewood"})]
    make_subcohort(workspace, cohort, "part", np.array([0]))
    assert "Removed address, name." in anchorlab("cohort", "remove-identifiers", "--cohort", "ward", "--yes").err
    cohort = cohort_named(workspace, "ward")
    assert (stored_attributes(workspace, cohort, ["1"]), stored_notes(workspace)) == ([("1", "", {"age": "70"})], 0)
    assert not any(b"Quillfeather" in path.read_bytes() for path in workspace.home.rglob("*") if path.is_file())
