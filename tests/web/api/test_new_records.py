"""The endpoint reads records as an import does."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anchorlab as library
from anchorlab.core.anchors.definition import Sources, Window
from anchorlab.core.errors import UserError
from anchorlab.core.records.ordering import order_records
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.web.api.new_records import NewRecord, records_from
from harness.exporting import as_json, write_files
from tests.support.building import definition_of
from tests.support.people import Site

pytestmark = pytest.mark.filterwarnings("ignore:.*zone:UserWarning")

ZONES = [UTC, *(timezone(timedelta(hours=hours)) for hours in (1, -5, 9.5))]
TIMES = st.builds(
    lambda day, hour, zone: (datetime(2024, 3, 1, tzinfo=zone) + timedelta(day, hours=hour)).isoformat(),
    st.sampled_from([0, 1, 14, 30]),
    st.sampled_from([1, 2, 23]),
    st.sampled_from([None, *ZONES]),
)


@settings(max_examples=25)
@given(st.lists(st.tuples(TIMES, st.lists(TIMES | st.none(), min_size=1, max_size=4)), min_size=1, max_size=3))
def test_times_are_read_as_from_files(people):
    patients = [{"patient_id": str(own), "time": time} for own, (time, _) in enumerate(people)]
    notes = [(str(own), "Calm.", time) for own, (_, times) in enumerate(people) for time in times]
    read = library.read_records(pd.DataFrame(patients), pd.DataFrame(notes, columns=["patient_id", "text", "time"]))
    sent = [
        NewRecord(patient_id=str(own), attributes={"time": time}, notes=[{"text": "Calm.", "time": t} for t in times])
        for own, (time, times) in enumerate(people)
    ]
    ours, theirs = (order_records(records, "patient").tables.records() for records in (records_from(sent), read))
    pd.testing.assert_frame_equal(ours.patients, theirs.patients)
    pd.testing.assert_frame_equal(ours.notes, theirs.notes)


def test_notes_and_events_are_read_as_from_files():
    notes = [
        {"section": "Subjective", "text": "<p>No&nbsp;pain</p><p><del>Confused</del> Alert</p>", "time": "2024-03-01"},
        {"section": "Plan", "text": "Home.", "time": "2024-03-01"},
        {"section": "", "text": "Slept.", "time": "2024-03-01T23:30"},
    ]
    blank = {"description": "", "value": "", "unit": "", "flag": "", "time": "2024-03-01T00:00:00"}
    events = [
        blank | {"source": "ICD-9", "code": "38.9"},
        blank
        | {"source": "lab", "code": "k", "description": "Potassium", "value": "7,5", "unit": "mmol/L", "flag": "H"},
        blank | {"source": "lab", "code": "crp", "value": "12,5 mg/L"},
    ]
    read = library.read_records(*(pd.DataFrame(rows).assign(patient_id="1") for rows in (notes, events)))
    sent = records_from([NewRecord(patient_id="1", notes=notes, events=events)])
    ours, theirs = (order_records(records, "patient").tables.records() for records in (sent, read))
    pd.testing.assert_frame_equal(ours.notes, theirs.notes)
    pd.testing.assert_frame_equal(ours.events, theirs.events)
    assert (ours.notes.whole_day.tolist(), ours.events.code.tolist()) == ([True, True, False], ["038.9", "crp", "k"])


def test_an_attribute_has_all_the_values_of_a_list_and_of_each_spelling_of_its_name():
    attributes = {"Ward": ["ICU", "B4", "ICU", None], "ward": "C2", "age": [70, "71,5"], "sex": "F", "bed": []}
    assert records_from([NewRecord(patient_id="1", attributes=attributes), NewRecord(patient_id="2")]).patients == {
        "patient_id": ["1", "1", "1", "2"],
        "visit_id": ["", "", "", ""],
        "age": ["70", "71.5", "", ""],
        "bed": ["", "", "", ""],
        "sex": ["F", "", "", ""],
        "ward": ["ICU", "B4", "C2", ""],
    }
    wide = {f"name{number}": 1 for number in range(990)} | {"long": list(range(12_000))}
    with pytest.raises(UserError, match="too many values"):
        records_from([NewRecord(patient_id="1", attributes=wide)])


def test_an_attribute_that_only_looks_like_a_time_is_text():
    attributes = {"impossible": "2024-02-31T10:00Z", "remark": "2024-02-01T10:00Z or so"}
    patients = records_from([NewRecord(patient_id="2024-02-01T10:00Z", attributes=attributes)]).patients
    assert patients == {"patient_id": ["2024-02-01T10:00Z"], "visit_id": [""]} | {n: [v] for n, v in attributes.items()}


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.slow
def test_every_way_to_score_agrees_whatever_zones_the_moments_are_written_in(workspace, ward, anchorlab, tmp_path):
    def scattered(times, first):
        moments = pd.to_datetime(times, format="ISO8601", utc=True)
        return [None if pd.isna(at) else at.tz_convert(ZONES[place % 4]) for place, at in enumerate(moments, first)]

    plain = replace(ward.records, patients=ward.records.patients[["patient_id", "visit_id", "age", "surgery_time"]])
    zoned = replace(
        plain,
        patients=plain.patients.assign(
            surgery_time=[at.isoformat() for at in scattered(plain.patients.surgery_time, 0)]
        ),
        notes=plain.notes.assign(time=scattered(plain.notes.time, 1)),
        events=plain.events.assign(time=scattered(plain.events.time, 2)),
    )
    definition = definition_of("confused", "icd10:F05", learn_from=Sources(as_of=Window("surgery_time", end_hours=30)))
    meant = pytest.approx(library.score(library.train(plain, definition), plain).score.to_numpy(), abs=1e-6)

    model, out, files = tmp_path / "model.json", tmp_path / "out.csv", write_files(zoned, tmp_path / "files")
    assert "were converted" in anchorlab("import", files, "--cohort", "ward").err
    cohort = cohort_named(workspace, "ward")
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition, "tester")
    assert current_fit(workspace, cohort, phenotype.id)[1].ranking.score == meant
    assert anchorlab("model", "export", "--cohort", "ward", "--phenotype", "Delirium", "--out", model).code == 0
    assert anchorlab("score", model, files, "--out", out).code == 0
    assert pd.read_csv(out).score.to_numpy() == meant
    assert library.score(model, files).score.to_numpy() == meant

    client, sent = Site(workspace).person("editor", "editor", cohort), as_json(zoned)

    def scores(records):
        answer = client.post(f"/api/phenotypes/{phenotype.id}/score", json={"records": records})
        return [each["score"] for each in answer.json()["patients"]]

    assert scores(sent) == meant
    assert [scores([record])[0] for record in sent] == meant


@pytest.mark.parametrize("database_url", [None])
def test_a_record_as_a_caller_writes_it_scores_as_the_clean_one(workspace, cohort):
    definition = definition_of("confused", "icd10:F01-F09", "age<18")
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition, "tester")
    client = Site(workspace).person("editor", "editor", cohort)

    def send(**fields):
        record = {"patient_id": "a", "notes": [{"text": "Disoriented and agitated, pulled out her line."}]} | fields
        return client.post(f"/api/phenotypes/{phenotype.id}/score", json={"records": [record]}).json()

    def scored(**fields):
        return send(**fields)["patients"][0]

    clean = scored(attributes={"age": 85.5})
    assert 0 < clean["score"] < 1 and clean["warnings"] == []
    assert scored(attributes={"Age": "85,5"}) == clean
    assert scored(events=[{"source": "ICD-10", "code": "F05"}])["anchored"]
    more = scored(attributes={"age": 85.5, "mrn": "77"}, events=[{"source": "bed", "code": "4"}] * 20)
    assert more["score"] == clean["score"] and more["warnings"][0].endswith("were ignored: bed, mrn.")
    assert "decimals or thousands" in send(attributes={"age": "1,234"})["error"]
    assert scored(attributes={"age": [85.5]}) == clean
    assert scored(attributes={"age": [12, 85.5]})["anchored"]
    assert "give text or a number" in send(attributes={"age": [[85]]})["error"]
    assert "“frail”" in send(attributes={"frail": True})["error"]
