import dataclasses
import signal
import subprocess
import sys

import numpy as np
import pytest
from sqlalchemy import func, select

from anchorlab.core.errors import UserError
from anchorlab.core.records.tables import Records
from anchorlab.ingest.read import read_records
from anchorlab.services.admin.erase import delete_cohort
from anchorlab.services.cohorts.cohorts import cohort_named, get_cohort, list_cohorts, rename_cohort
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.records import attributes_of, records_of_rows
from anchorlab.services.cohorts.retention import clean_up
from anchorlab.services.cohorts.subcohorts import make_subcohort
from anchorlab.services.cohorts.versions import stored_records
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.labels import labels_of, set_label
from anchorlab.services.phenotypes.phenotypes import create_phenotype, get_phenotype
from anchorlab.store import records
from anchorlab.store.labels import Label
from tests.support.building import definition_of, records_of
from tests.support.serving import environment_of

FIRST = records_of({"1": "Confused at night.", "2": "Slept well."})
MORE = records_of({"0": "Confused again.", "3": "Walking."})
one_database = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])

# Imports 6,000 notes, which is two transactions, and dies without warning at the step that it is given.
KILLED = """
import os, signal, sys
from anchorlab.services.imports.add_records import add_records, settings_for
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.retention import scratch_folder
from anchorlab.services.base.workspace import open_workspace
from tests.support.building import records_of

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def progress(step, share):
    if step == sys.argv[1] and share > 0.5:
        die()

workspace = open_workspace()
base, notes = cohort_named(workspace, "small"), records_of({f"n{n}": "Calm." for n in range(6000)})
with scratch_folder(workspace):
    add_records(workspace, base, settings_for(workspace, base, "small", [], None), notes, progress, die)
"""


@pytest.fixture
def small(workspace):
    return import_records(workspace, "small", FIRST).cohort


@one_database
def test_every_value_of_an_attribute_is_stored_shown_indexed_and_copied(workspace, tmp_path):
    (tmp_path / "a.csv").write_text("patient_id,visit_id,unit\n1,a,ICU\n2,b,Ward\n")
    (tmp_path / "b.csv").write_text("patient_id,visit_id,unit\n1,a,Ward\n3,c,ICU\n")
    reading = read_records([tmp_path / "a.csv", tmp_path / "b.csv"])
    cohort = import_records(workspace, "units", reading.records, unit="stay", origins=reading.origins).cohort
    index = open_index(workspace, cohort).index
    assert (cohort.counts["patients"], cohort.counts["stays"], cohort.counts["rows"]) == (3, 3, 3)
    assert attributes_of(workspace, cohort, index, [0, 1]) == {0: {"unit": "ICU, Ward"}, 1: {"unit": "Ward"}}
    held = sorted(zip(index.events.row.tolist(), map(index.events.written, index.events.code), strict=True))
    assert held == [(0, "unit:ICU"), (0, "unit:Ward"), (1, "unit:Ward"), (2, "unit:ICU")]
    assert list(records_of_rows(workspace, cohort, index, [0]).patients.unit) == ["ICU", "Ward"]
    part = make_subcohort(workspace, cohort, "part", np.array([0]))
    assert list(stored_records(workspace, part).patients.unit) == ["ICU", "Ward"]
    assert not import_records(workspace, "units", reading.records, origins=reading.origins).changes.changed


def traces(workspace):
    """The notes in the database, and the folders of derived and temporary files."""
    with workspace.read() as db:
        notes = db.scalar(select(func.count()).select_from(records.TABLES["notes"]))
    return notes, len([*workspace.derived.iterdir(), *workspace.home.glob("scratch/*")])


def texts(workspace, name="small"):
    return stored_records(workspace, cohort_named(workspace, name)).notes.text.tolist()


def test_the_same_records_twice_make_no_new_version_and_other_languages_do(workspace):
    cohort = import_records(workspace, "ward", MORE, synthetic=True).cohort
    again = import_records(workspace, "ward", MORE)
    assert (again.changes.changed, again.cohort) == (False, cohort)
    assert import_records(workspace, "ward", Records(), ["en", "no"]).cohort.synthetic
    assert get_cohort(workspace, cohort.id).languages == ["en", "no"]
    assert not import_records(workspace, "ward", FIRST).cohort.synthetic


def test_a_note_with_the_same_id_replaces_the_old_one_in_the_index_too(workspace):
    def note(text):
        return records_of([{"patient_id": "1", "note_id": "n", "text": text}])

    import_records(workspace, "small", note("Confused."))
    imported = import_records(workspace, "small", note("Lucid."))
    assert (imported.changes.replaced["notes"], imported.changes.added["notes"], texts(workspace)) == (1, 0, ["Lucid."])
    assert "confused" not in open_index(workspace, imported.cohort).index.stream.vocabulary


@one_database
def test_neither_the_order_of_rows_nor_importing_in_parts_changes_the_ranking(workspace, ward, cohort, phenotype):
    whole = (ward.records.patients, ward.records.notes, ward.records.events)
    for share in (0.5, 1):
        parts = (part.sample(frac=share, random_state=1).reset_index(drop=True) for part in whole)
        other = import_records(workspace, "shuffled", Records(*parts, ward.records.hierarchy)).cohort
    twin = create_phenotype(workspace, other, "Delirium", phenotype.definition, "tester")
    assert other.counts == cohort.counts
    orders = (current_fit(workspace, *each)[1].ranking.order for each in ((cohort, phenotype.id), (other, twin.id)))
    assert np.array_equal(*orders)


def test_labelling_goes_on_during_an_import_and_all_of_it_survives(workspace, small):
    phenotype = create_phenotype(workspace, small, "Delirium", definition_of("confused"), "tester")
    assert current_fit(workspace, small, phenotype.id)[0].anchored == 1

    def label_meanwhile(step, _):
        set_label(workspace, phenotype.id, ("2", ""), "no", "tester", step)
        assert get_cohort(workspace, small.id) == small

    grown = import_records(workspace, "small", MORE, progress=label_meanwhile).cohort
    assert labels_of(workspace, phenotype.id) == {("2", ""): Label("no", "Learning which words are used alike")}
    after = get_phenotype(workspace, phenotype.id)
    assert after.definition == phenotype.definition
    assert after.wanted > after.built
    row, fit = current_fit(workspace, grown, phenotype.id)
    assert (row.anchored, fit.labels.tolist()) == (2, [0, 0, -1, 0])
    assert traces(workspace) == (4, 1)


@pytest.mark.parametrize("step", ["Saving the records", "in the transaction that publishes"])
def test_a_killed_import_changes_nothing_and_is_cleaned_up(workspace, small, step):
    killed = subprocess.run([sys.executable, "-c", KILLED, step], env=environment_of(workspace), timeout=120)
    assert killed.returncode == -signal.SIGKILL
    assert get_cohort(workspace, small.id) == small
    assert texts(workspace) == FIRST.notes.text.tolist()

    clean_up(workspace)  # too soon to know that it is dead
    assert traces(workspace)[0] > 5000
    impatient = workspace.settings.model_copy(update={"lease_seconds": 1e-6})
    clean_up(dataclasses.replace(workspace, settings=impatient))
    assert traces(workspace) == (2, 1)


@pytest.mark.parametrize("step", ["Reading the notes", "Saving the records"])
def test_an_interrupted_import_leaves_nothing(workspace, small, step):
    def interrupt(now, _):
        if now == step:
            raise KeyboardInterrupt

    for name in ("small", "new"):
        with pytest.raises(KeyboardInterrupt):
            import_records(workspace, name, MORE, progress=interrupt)
    assert (list_cohorts(workspace), traces(workspace)) == ([small], (2, 1))


@pytest.mark.parametrize("step", ["Joining the records that are there", "Reading the notes", "Saving the records"])
def test_of_two_imports_at_once_the_slower_follows_the_quicker_and_keeps_its_languages(workspace, small, step):
    def overtake(now, _):
        if now == step and get_cohort(workspace, small.id) == small:
            import_records(workspace, "small", records_of({"9": "Quicker."}), ["en", "no"])

    grown = import_records(workspace, "small", MORE, progress=overtake).cohort
    assert (texts(workspace), traces(workspace)) == ([*FIRST.notes.text, "Quicker.", *MORE.notes.text], (5, 1))
    assert grown.languages == ["en", "no"]


def test_two_imports_that_create_one_cohort_both_count(workspace):
    def overtake(*_):
        if not list_cohorts(workspace):
            import_records(workspace, "small", FIRST)

    import_records(workspace, "small", MORE, progress=overtake)
    assert texts(workspace) == [*FIRST.notes.text, *MORE.notes.text]


def test_an_import_into_a_cohort_that_is_deleted_meanwhile_is_refused(workspace, small):
    with pytest.raises(UserError, match="Someone else changed"):
        import_records(workspace, "small", MORE, progress=lambda *_: delete_cohort(workspace, small))
    assert (list_cohorts(workspace), traces(workspace)) == ([], (0, 0))


def test_a_cohort_can_be_renamed_during_an_import_and_deleted_without_a_trace(workspace, small):
    grown = import_records(workspace, "small", MORE, progress=lambda *_: rename_cohort(workspace, small, "b")).cohort
    assert (grown.id, grown.name, grown.counts["notes"]) == (small.id, "b", 4)
    other = import_records(workspace, "small", FIRST).cohort
    with pytest.raises(UserError, match="already a cohort"):
        rename_cohort(workspace, other, " b ")
    delete_cohort(workspace, grown)
    assert (list_cohorts(workspace), traces(workspace)) == ([other], (2, 1))


def test_short_notes_in_another_language_are_noticed_and_keywords_are_not(workspace):
    norwegian = {str(number): "Ikke forvirret. Har sovet godt i natt." for number in range(5)}
    (notice,) = import_records(workspace, "short", records_of(norwegian)).notices
    assert 'They fit "no"' in notice
    keywords = {str(number): "Fever, rash, no vomiting" for number in range(30)}
    assert import_records(workspace, "terse", records_of(keywords)).notices == []


def test_records_outside_any_stay_are_reported_where_stays_are_ranked(workspace):
    notes = [{"patient_id": "1", "visit_id": visit, "text": "Calm"} for visit in ("10", "")]
    imported = import_records(workspace, "stays", records_of(notes), unit="stay")
    assert imported.cohort.counts["rows"] == 2
    assert imported.notices[0].startswith("For 1 patient, records that name no stay")
