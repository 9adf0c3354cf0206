def test_the_billing_codes_in_a_table_of_stays_are_dated_at_discharge(read, rows):
    events = read(
        "patient_id,visit_id,admit_date,discharge_date,admit_icd10,icd10,drug\n"
        "1,a,2024-01-02 08:00,2024-01-09 15:00,R41.0,F05; I10,haloperidol\n2,b,2024-02-02 08:00,,R55,I95.1,saline\n"
    ).records.events
    assert dict(rows(events, "code", "time")) == {
        **dict.fromkeys(["R41.0", "haloperidol"], "2024-01-02 08:00:00"),
        **dict.fromkeys(["F05", "I10"], "2024-01-09 15:00:00"),
        **dict.fromkeys(["R55", "I95.1", "saline"], "2024-02-02 08:00:00"),
    }


def test_a_code_with_a_date_of_its_own_keeps_it(read, rows):
    reading = read("patient_id,admit_date,discharge_date,date,icd10\n1,2024-01-02,2024-01-09,2024-01-04,F05\n")
    assert rows(reading.records.events, "time") == [("2024-01-04",)]
