def test_a_two_digit_year_of_birth_is_in_the_patients_past(read, rows):
    born = "mrn,dob\n1,25/03/38\n2,25/03/62\n3,25/01/24\n4,25/06/24\n5,25/03/49\n"
    notes = "mrn,date,text\n" + "".join(f"{patient},2024-03-01,Calm\n" for patient in "1234")
    assert rows(read({"born.csv": born, "notes.csv": notes}).records.patients, "dob", "age") == [
        ("1938-03-25", "85"), ("1962-03-25", "61"), ("2024-01-25", "0"), ("1924-06-25", "99"), ("1949-03-25", ""),
    ]  # fmt: skip


def test_two_digit_years_follow_an_export_whose_dates_are_shifted(read, rows):
    stays = "subject_id,hadm_id,dob,admittime\n1,a,3/25/94,10/23/64 21:09\n2,b,3/25/50,10/23/14 21:09\n"
    drugs = "subject_id,date,drug\n1,2164-10-24,senna\n2,2099-12-31,senna\n"
    patients = read({"stays.csv": stays, "drugs.csv": drugs}).records.patients
    assert rows(patients, "admittime", "age") == [("2164-10-23T21:09:00", "70"), ("2014-10-23T21:09:00", "64")]


def test_an_impossible_age_is_never_stored(read):
    given = read("mrn,age\n1,300\n2,-1\n3,104\n4,>89\n")
    assert (list(given.records.patients.age), "Left out 2 ages" in given.notices[0]) == (["", "", "104", ">89"], True)
    derived = read("mrn,dob,date,text\n1,1850-01-01,2150-01-01,a\n2,2030-01-01,2024-01-01,b\n").records.patients
    assert list(derived.age) == ["", ""]


def test_no_column_of_ages_in_years_keeps_an_impossible_one(read, rows):
    content = "mrn,Age at admission,Alter,age_days\n1,999,300 years,400\n2,45,45,20\n3,50,50,30\n"
    patients = read(content).records.patients
    assert rows(patients, "age_at_admission", "alter", "age_days")[:2] == [("", "", "400"), ("45", "45", "20")]


def test_a_birth_date_that_a_spreadsheet_wrote_as_a_number_gives_the_age(read, rows):
    patients = read("patient_id,DOB,AdmitDate\n1,14661,45365\n").records.patients
    assert rows(patients, "dob", "admitdate", "age") == [("1940-02-20", "2024-03-14", "84")]
