import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchorlab.ingest.values.dates import AmbiguousDateError, parse_times

DAY, EVENING = "2024-03-15 00:00:00", "2024-03-15 21:05:00"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((day, DAY) for day in ["2024-03-15", "2024/3/15", "20240315", "3/15/2024", "15.03.2024", "15/3/24"]),
        *((day, DAY) for day in ["15 March 2024", "15-MAR-24", "Fri, Mar 15, 2024", "45366"]),
        *((time, EVENING) for time in ["2024-03-15T21:05", "3/15/2024 9:05 PM", "15.03.2024 kl. 21.05"]),
        *((time, EVENING) for time in ["15MAR2024:21:05:00", "45366.878472222", "1710536700"]),
        *((f"2024-03-15T21:05:00.25{zone}", EVENING) for zone in ["Z", "-05:00", "+0530", " CET"]),
        ("3/15/2024 12:05 AM", "2024-03-15 00:05:00"),
        ("9999-12-31", "9999-12-31 00:00:00"),
    ],
)
def test_a_time_is_read_as_the_clock_showed_it(read, written, meant):
    assert read(f'patient_id,date,text\n1,"{written}",x\n').records.notes["time"][0] == pd.Timestamp(meant)


@settings(max_examples=25)
@given(
    st.datetimes(pd.Timestamp("1850").to_pydatetime()), st.sampled_from(["%d.%m.%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p"])
)
def test_any_moment_survives_being_written(moment, form):
    times = parse_times(pd.Series([moment.strftime(form)], dtype="str"), day_first=True)
    assert times[0] == moment.replace(microsecond=0)


def test_day_and_month_are_never_guessed(read):
    content = "patient_id,date,text\n1,01/02/2024,x\n"
    with pytest.raises(AmbiguousDateError, match=r"Column date .*01/02/2024.* line 2.*--day-first or --month-first"):
        read(content)
    assert read(content, day_first=True).records.notes["time"][0].month == 2
    assert read(content, day_first=False).records.notes["time"][0].month == 1


@pytest.mark.parametrize(
    "content",
    ["patient_id,date,text\n1,01/02/2024,x\n2,13/02/2024,x", "patient_id,date,dob,text\n1,01/02/2024,25/12/1950,x"],
)
def test_other_dates_in_the_table_settle_the_order(read, content):
    assert read(content).records.notes["time"][0].month == 2


def test_a_column_that_mixes_both_orders_is_asked_about(read):
    with pytest.raises(AmbiguousDateError, match="mixes"):
        read("patient_id,date,text\n1,13/02/2024,x\n2,02/13/2024,x\n")


def test_a_row_with_an_unreadable_date_is_kept_and_named(read):
    reading = read("patient_id,date,text\n1,2024-02-30,x\n2,NA,y\n3,2024-02-03 25:00,z\n")
    assert reading.records.notes["time"].isna().tolist() == [True] * 3
    assert "2 values in column date gave no date, such as “2024-02-30” on line 2" in reading.notices[0]


def test_date_and_time_of_day_may_be_two_columns(read):
    assert read("patient_id,time,date,text\n1,21:05,2024-03-15,x\n").records.notes["time"][0] == pd.Timestamp(EVENING)


def test_dates_among_attributes_become_iso(read):
    patients = read("patient_id,operated\n1,15.03.2024\n2,16.03.2024 08:30\n3,never\n").records.patients
    assert list(patients["operated"]) == ["2024-03-15", "2024-03-16T08:30:00", "never"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1,5", "1,250", "1.234,5", "1 234,5", "<0,5", "−3,5"], ["1.5", "1.250", "1234.5", "1234.5", "<0.5", "-3.5"]),
        (["1.5", "1,250", "1,234,567"], ["1.5", "1250", "1234567"]),
        ([">89", "008200", "120/80", "a, b", "1E5"], [">89", "008200", "120/80", "a, b", "1E5"]),
    ],
)
def test_numbers_get_a_decimal_point_and_nothing_else_changes(read, written, meant):
    lines = "".join(f'{number},lab,x,"{value}"\n' for number, value in enumerate(written))
    assert list(read("patient_id,source,code,value\n" + lines).records.events["value"]) == meant


def test_a_comma_that_could_mean_either_stays_text_and_is_named(read):
    reading = read('patient_id,dose\n1,"1,250"\n')
    assert reading.records.patients["dose"][0] == "1,250"
    assert "decimals or thousands" in reading.notices[0]


def test_numbers_in_a_column_named_as_a_date_are_dates(read, rows):
    records = read("patient_id,admitted,surgery_date,cost,text\n1,45366,20240316,45366,Calm\n").records
    assert rows(records.notes, "time") == [("2024-03-15",)]
    assert rows(records.patients, "surgery_date", "cost") == [("2024-03-16", "45366")]


def test_null_and_a_spreadsheets_errors_are_no_values(read, rows):
    patients = read("patient_id,sex,weight\n1,F,70\n1,NULL,#DIV/0!\n2,None,NaN\n").records.patients
    assert rows(patients, "sex", "weight") == [("F", "70"), ("None", "")]
