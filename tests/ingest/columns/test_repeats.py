def test_every_value_of_an_attribute_is_kept_and_named(read, rows):
    reading = read("patient_id,age\n1,50\n2,70\n1,51\n1,\n1,50\n")
    assert rows(reading.records.patients, "patient_id", "age") == [("1", "50"), ("2", "70"), ("1", "51")]
    assert reading.notices == ["There is more than one age for 1 patient. Every value was kept."]


def test_one_value_in_two_spellings_or_beside_a_placeholder_is_one_value(read, rows):
    reading = read(
        {
            "a.csv": "patient_id,sex,age,asa,ward,smoker\n1,Female,50.2,2.0,icu,yes\n2,M,0.2,1,A,NA\n",
            "b.csv": "patient_id,sex,age,asa,ward,smoker\n1,F,50.9,2,ICU,NA\n2,M,0.9,1,A,NA\n",
        }
    )
    assert rows(reading.records.patients, "patient_id", "sex", "age", "asa", "ward", "smoker") == [
        ("1", "F", "50.9", "2", "ICU", "yes"),
        ("2", "M", "0.2", "1", "A", "NA"),
        ("2", "", "0.9", "", "", ""),
    ]


def test_further_values_add_no_age_and_do_not_undate_a_diagnosis(read, rows):
    stay = "1,a,1950-01-01,2020-03-01,2020-03-09,{}\n"
    header = "patient_id,visit_id,dob,admitted,discharged,insurance\n"
    records = read(
        {
            "a.csv": header + stay.format("Private"),
            "b.csv": header + stay.format("Medicare"),
            "c.csv": "patient_id,visit_id,icd10\n1,a,F05\n",
            "d.csv": "patient_id,date,text\n1,2024-05-01,Seen again.\n",
        }
    ).records
    assert rows(records.patients, "insurance", "age") == [("Private", "70"), ("Medicare", "")]
    assert rows(records.events, "time") == [("2020-03-09",)]


def test_a_column_beside_the_notes_is_still_an_attribute_if_it_changes_for_a_few(read, rows):
    lines = [f"{number},never,Seen.\n{number},{'never' if number else 'current'},Home.\n" for number in range(8)]
    patients = read("patient_id,smoker,text\n" + "".join(lines)).records.patients
    assert rows(patients, "patient_id", "smoker") == [(str(number), "never") for number in range(8)] + [
        ("0", "current")
    ]


def test_two_attributes_under_one_header_are_both_kept(read):
    patients = read("patient_id,Time,Time\n1,12,30\n").records.patients
    assert sorted(patients.iloc[0, 2:]) == ["12", "30"]


def test_a_line_that_a_note_has_twice_stays_unless_the_export_repeated_the_whole_note(read):
    notes = {"a": ["Pain:", "No", "Fever:", "No"], "b": ["Calm.", "Slept."] * 2, "c": ["Calm.", "Calm.", "Addendum."]}
    lines = [f"1,{note},{line}\n" for note, texts in notes.items() for line in texts]
    texts = read("patient_id,note_id,text\n" + "".join(lines)).records.notes.text
    assert list(texts) == ["Pain:\nNo\nFever:\nNo", "Calm.\nSlept.", "Calm.\nAddendum."]
