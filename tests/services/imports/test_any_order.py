"""Tables that need one another give the same cohort in whatever order they are imported."""

from itertools import permutations

import pytest

from anchorlab.ingest.read import read_records
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.import_log import import_to_take_back, take_back
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.records import records_of_rows
from anchorlab.services.cohorts.versions import stored_records
from anchorlab.services.imports.add_records import import_records

one_database = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
LABS = {"labs.csv": "patient_id,source,code\n1,lab,L7\n2,lab,L8\n2,drug,L7\n"}
NAMES = {"names.csv": "code,description\nL7,Sodium\nL8,Copper\nL9,Unused\n"}
PEOPLE = {"people.csv": "patient_id,sex\n1,F\n2,M\n"}


@pytest.fixture
def add(workspace, tmp_path):
    def add(cohort, *imports):
        for files in imports:
            for name, content in files.items():
                (tmp_path / name).write_text(content)
            reading = read_records([tmp_path / name for name in files])
            imported = import_records(workspace, cohort, reading.records, origins=reading.origins)
        return imported

    return add


def described(workspace, cohort):
    """Each event's description, as the index has it and as it is scored."""
    index = open_index(workspace, cohort).index
    events = records_of_rows(workspace, cohort, index, range(index.size)).events
    assert set(filter(None, index.events.descriptions)) == set(filter(None, events.description))
    return sorted(zip(events.source, events.code, events.description, strict=True))


@one_database
@pytest.mark.parametrize("order", [[LABS | NAMES], *permutations([LABS, NAMES])])
def test_a_table_of_descriptions_names_the_codes_of_any_import(workspace, add, order):
    cohort = add("ward", PEOPLE, *order).cohort
    assert described(workspace, cohort) == [("drug", "L7", ""), ("lab", "L7", "Sodium"), ("lab", "L8", "Copper")]


@one_database
def test_descriptions_keep_to_their_source_and_can_be_corrected_taken_back_and_erased(workspace, add):
    others = {"others.csv": "source,code,description\nvaccine,L7,Measles\n"}
    cohort = add("ward", LABS, others, NAMES, {"names.csv": "code,description\nL7,Natrium\nL8,Copper\n"}).cohort
    assert [name for *_, name in described(workspace, cohort)] == ["", "Natrium", "Copper"]
    cohort = take_back(workspace, cohort, import_to_take_back(workspace, cohort, 4).id)
    assert [name for *_, name in described(workspace, cohort)] == ["", "Sodium", "Copper"]
    request_erasure(workspace, cohort, ["2"])
    erase_pending(workspace, cohort.id)
    assert set(stored_records(workspace, cohort).hierarchy.description) == {"Measles", "Sodium", "Unused"}


CODES = "patient_id,visit_id,source,code\n1,a,icd10,F05\n1,a,icd10,I10\n2,b,icd10,I10\n2,c,icd10,E11\n"
DIAGNOSES = {"diagnoses.csv": CODES}
STAYS = {"stays.csv": "patient_id,visit_id,admitted,discharged\n1,a,2024-03-01,2024-03-05\n2,b,2024-04-01,\n"}
DATED = [("E11", ""), ("F05", "2024-03-05"), ("I10", "2024-03-05"), ("I10", "2024-04-01")]


def dates(workspace, cohort):
    """Each diagnosis and its date, which the index must have too."""
    events, indexed = stored_records(workspace, cohort).events, open_index(workspace, cohort).index.events
    assert sorted(map(str, indexed.time[: indexed.event_count])) == sorted(map(str, events.time.to_numpy()))
    return sorted(zip(events.code, events.time.dt.strftime("%Y-%m-%d").fillna(""), strict=True))


@one_database
@pytest.mark.parametrize(
    "order", [[DIAGNOSES | STAYS], *permutations([DIAGNOSES, STAYS]), [DIAGNOSES, DIAGNOSES | STAYS]]
)
def test_a_diagnosis_takes_the_date_of_its_stay_from_any_import(workspace, add, order):
    assert dates(workspace, add("ward", *order).cohort) == DATED


def test_diagnoses_that_were_dated_later_still_belong_to_their_own_import(workspace, add):
    imported = add("ward", DIAGNOSES, STAYS)
    assert (imported.changes.replaced["events"], imported.changes.removed["events"]) == (3, 0)
    assert not add("ward", DIAGNOSES).changes.changed
    cohort = add("ward", {"diagnoses.csv": CODES.replace("F05", "F06")}).cohort
    assert [code for code, _ in dates(workspace, cohort)] == ["E11", "F06", "I10", "I10"]
    for number, left in ((4, DATED), (3, DATED), (1, [])):
        cohort = take_back(workspace, cohort, import_to_take_back(workspace, cohort, number).id)
        assert dates(workspace, cohort) == left


@one_database
def test_two_digit_years_follow_the_shifted_dates_of_an_earlier_import(workspace, anchorlab, tmp_path):
    (tmp_path / "a.csv").write_text("patient_id,date,text\n1,2164-10-23,Calm.\n2,2024-10-23,Calm.\n")
    (tmp_path / "b.csv").write_text("patient_id,date,text\n1,10/24/64,Slept.\n2,10/24/24,Slept.\n")
    for name in ("a.csv", "b.csv"):
        assert anchorlab("import", tmp_path / name, "--cohort", "ward").code == 0
    notes = stored_records(workspace, cohort_named(workspace, "ward")).notes
    assert notes.time.dt.year.tolist() == [2164, 2024, 2164, 2024]
