"""What several files of one import add up to."""

import io
import json

import pandas as pd
import pytest

NOTES, EVENTS = "patient_id,time,text\n", "patient_id,time,source,code,value\n"


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-16T02:05:00Z", "2024-03-16 03:05+01", "20240316T073500+0530", "16.03.2024 03:05 CET"),
        *("2024-03-16T03:05:00.5+01:00[Europe/Oslo]", "Sat, 16 Mar 2024 02:05:00 GMT", "1710554700"),
        *("2024-03-15 21:05", "2024-03-15 21:05 ET", "2024-03-15 21:05-22:05"),
    ],
)
def test_a_time_is_put_in_the_zone_of_the_local_times(read, rows, written):
    files = {"notes.csv": f"{NOTES}1,2024-03-15T08:00-05:00,Calm\n", "labs.csv": f'{EVENTS}1,"{written}",lab,na,1\n'}
    records = read(files).records
    assert rows(records.notes, "time") + rows(records.events, "time") == [
        ("2024-03-15 08:00:00",),
        ("2024-03-15 21:05:00",),
    ]


def test_the_night_on_which_the_clocks_go_back_is_read_as_the_wards_clock_showed_it(read, rows):
    reading = read(
        f"{NOTES}1,2024-10-27T02:40+02:00,First\n1,2024-10-27T02:10+01:00,Second\n1,2024-10-28,Date\n1,,None\n"
        "1,2024-12-24T02:10+01:00,Later\n2,2024-10-27T02:10+01:00,Other\n"
    )
    assert [time[5:16] for (time,) in rows(reading.records.notes, "time")] == [
        *("10-27 02:40", "10-27 02:10", "10-28 00:00", "", "12-24 02:10", "10-27 02:10")
    ]
    assert reading.notices == []


def test_zones_come_from_attributes_clock_columns_parquet_and_fhir(read, rows):
    parquet = io.BytesIO()
    time = pd.Timestamp("2024-03-15 12:00", tz="Asia/Tokyo")
    pd.DataFrame({"patient_id": ["1"], "time": [time], "drug": ["x"]}).to_parquet(parquet)
    condition = {"resourceType": "Condition", "subject": {"reference": "Patient/1"}, "code": {"text": "y"}}
    files = {
        "patients.csv": "patient_id,operated,left\n1,2024-03-15T01:00+01:00,2024-03-15T23:00Z\n2,2024-03-15,never\n",
        "notes.csv": "patient_id,date,time,text\n1,2024-03-15,09:00Z,Calm\n",
        "drugs.parquet": parquet.getvalue(),
        "conditions.ndjson": json.dumps(condition | {"onsetDateTime": "2024-03-15T06:00:00-05:00"}),
    }
    records = read(files).records
    assert rows(records.patients, "operated", "left") == [
        ("2024-03-15T01:00:00", "2024-03-16T00:00:00"),
        ("2024-03-15", "never"),
    ]
    assert rows(records.notes, "time") == [("2024-03-15 10:00:00",)]
    assert sorted(rows(records.events, "time")) == [("2024-03-15 04:00:00",), ("2024-03-15 12:00:00",)]


def test_utc_beside_times_without_a_zone_is_reported(read):
    (notice,) = read(f"{NOTES}1,2024-03-15T08:00Z,A\n1,2024-03-15T09:00,B\n2,2024-03-15T08:00Z,C\n").notices
    assert notice.startswith("Some times are in UTC")


def test_an_attribute_may_be_named_like_a_column_of_the_records(read, rows):
    patients = read("patient_id,time,offset,file,self\n1,2024-03-15T08:00Z,a,b,2024-03-15T10:00+01\n").records.patients
    assert rows(patients, "time_2", "offset", "file", "self") == [
        ("2024-03-15T09:00:00", "a", "b", "2024-03-15T10:00:00")
    ]


def test_a_row_counts_as_often_as_in_the_file_that_has_it_most(read, rows):
    calm, slept, woke = (f"1,2024-03-15,{text}\n" for text in ("Calm", "Slept", "Woke"))
    reading = read({"a.csv": NOTES + calm * 2 + slept, "b.csv": NOTES + calm + slept + woke + "2,2024-03-15,Calm\n"})
    assert sorted(reading.records.notes.text) == ["Calm", "Calm", "Calm", "Slept", "Woke"]
    assert reading.notices == ["Counted only once: 2 notes that another file also has."]


@pytest.mark.parametrize(("local", "utc"), ["ab", "ba"])
def test_an_event_is_the_same_in_another_zone_as_a_float_and_without_its_name(read, rows, local, utc):
    files = {
        f"{local}.csv": f"{EVENTS.strip()},description\n1,2024-03-15T08:00+01:00,lab,na,140,Sodium\n",
        f"{utc}.csv": f"{EVENTS}1.0,2024-03-15T07:00Z,lab,na,140.0\n1.0,2024-03-15T07:00Z,lab,na,141.0\n",
    }
    assert sorted(rows(read(dict(sorted(files.items()))).records.events, "time", "value", "description")) == [
        ("2024-03-15 08:00:00", "140", "Sodium"),
        ("2024-03-15 08:00:00", "141.0", ""),
    ]


def test_folders_of_text_files_overlap_as_tables_do(read):
    files = {"march/1_2024-03-15.txt": "Calm", "spring/1_2024-03-15.txt": "Calm", "spring/1_2024-04-15.txt": "Calm"}
    assert sorted(read(files).records.notes.time.dt.month) == [3, 4]


def test_an_id_that_passed_through_floating_point_is_the_same_patient_in_any_file(read):
    files = {
        "patients.csv": "patient_id,age\n11,70\n11.5,71\n",
        "notes.csv": "patient_id;text\n11.0;A\n11,00;B\nx.0;C\n",
        "visits.xml": "<visit><index>11.0</index><Diagnosis><D_code>428</D_code></Diagnosis></visit>",
    }
    records = read(files).records
    assert set(records.patients.patient_id) == {"11", "11.5"}
    assert (list(records.notes.patient_id), list(records.events.patient_id)) == (["11", "11", "x.0"], ["11"])


def test_a_table_that_has_lost_its_leading_zeros_is_of_the_same_patients(read):
    reading = read({"patients.csv": "patient_id,age\n007,70\n", "notes.csv": "patient_id,text\n7,Calm\n8,Up\n"})
    assert list(reading.records.notes.patient_id) == ["007", "8"]
    assert "as “7” does from “007”" in reading.notices[0]


def test_leading_zeros_tell_patients_apart_where_one_table_has_both(read):
    reading = read({"patients.csv": "patient_id,age\n007,70\n7,50\n", "notes.csv": "patient_id,text\n7,Calm\n"})
    assert (reading.records.patients.patient_id[0], reading.records.notes.patient_id[0]) == ("007", "7")
    assert "as “007” and “7” do" in reading.notices[0]


@pytest.mark.parametrize(
    ("first", "second", "meant"),
    [
        (" 07:00-08:00", " 11:00-12:00", "11:00"),  # periods
        ("T07:00-08:00", "T04:00-05:00", "01:00"),
        (" 07:00:00-08:00", " 04:00:00-05:00", "01:00"),
        (" 01:00-08:00", " 13:00-05:00", "10:00"),
        ("T07:00+01:00", "T11:00+99:99", "11:00"),
    ],
)
def test_the_end_of_a_period_is_no_zone(read, rows, first, second, meant):
    notes = read(f"{NOTES}1,2024-03-01{first},First\n1,2024-03-02{second},Second\n").records.notes
    assert rows(notes, "time")[1] == (f"2024-03-02 {meant}:00",)


def test_a_time_without_a_zone_is_the_same_whatever_comes_with_it(read, rows):
    labs = f"{EVENTS}1,2024-10-25T08:00+02:00,lab,na,1\n1,2024-10-28T08:00+01:00,lab,na,1\n"
    notes = read({"notes.csv": f"{NOTES}1,2024-10-28 09:00,Calm\n", "labs.csv": labs}).records.notes
    assert rows(notes, "time") == [("2024-10-28 09:00:00",)]


def test_each_table_knows_its_rows_also_those_that_it_shares(read):
    files = {
        "a.csv": "patient_id,sex,text\n1,F,Calm\n2,M,Slept\n",
        "b.csv": "patient_id,ward,text\n2,East,Slept\n3,West,Woke\n",
    }
    reading = read(files)
    notes, patients = reading.records.notes, reading.records.patients
    assert [
        (origin.name, list(notes.text[origin.notes]), list(patients.patient_id[origin.patients]), origin.attributes)
        for origin in reading.origins
    ] == [("a.csv", ["Calm", "Slept"], ["1", "2"], ("sex",)), ("b.csv", ["Slept", "Woke"], ["2", "3"], ("ward",))]
    assert read({"renamed.csv": files["a.csv"]}).origins[0].fingerprint == reading.origins[0].fingerprint
