import pytest

from anchorlab.core.errors import UserError

IDENTIFIERS = {
    "Forename(s)": "Ann", "PAT_LAST_NAME": "Lee", "PatientName": "LEE, ANN", "Name of patient": "Ann Lee",
    "Nachname": "Lee", "Apellidos": "Ruiz Gil", "Next of kin": "Bo Lee (son)", "Mother's name": "Cy Lee",
    "Consultant": "Di Moss", "Entered by": "Pike, Ed", "Home address": "Flat 2, 14 Elm Row, Upper Town, North County",
    "ADD_LINE_1": "14 Elm Row", "Post Code": "AB1 2CD", "ZIP": "01001", "Town": "Lynn", "Tel (home)": "5550123",
    "Mobile": "07700900123", "E-mail": "a@example.org", "NHS Number": "9990001111", "CHI": "0101701234",
    "Personnummer": "19700101-1234", "BSN": "123456782", "Medicare No": "1EG4TE5MK73", "Soc Sec #": "999001234",
    "x1": "ann@example.org", "x2": "(555) 010-0123", "x3": "999-00-1234", "x4": "Mrs Ann Lee", "x5": "3 Oak Street",
}  # fmt: skip
HARMLESS = {
    "Mobile": "With a frame", "CPR": "Yes", "Ward name": "Elm Ward", "First": "2024-03-15", "Contact type": "Clinic",
    "Lat": "Left", "Has phone": "no", "Referred by": "GP", "State": "WI", "Cell count": "12000", "Family": "yes",
    "Microphone used": "lapel", "Event Name": "Baseline Visit", "Phone calls": "3",
}  # fmt: skip


def stored(read, columns):
    header, row = (",".join(f'"{cell}"' for cell in cells) for cells in (columns, columns.values()))
    return read(f"mrn,{header}\n1,{row}\n")


def test_names_addresses_and_numbers_are_left_out_and_listed(read):
    reading = stored(read, IDENTIFIERS)
    assert (reading.records.attributes, len(reading.records.notes), len(reading.records.events)) == ([], 0, 0)
    assert len(reading.tables[0].unused_columns) == len(IDENTIFIERS)
    assert "name or locate a person: forename_s, pat_last_name" in reading.notices[0]


def test_columns_that_only_sound_like_them_are_kept(read):
    assert stored(read, HARMLESS).tables[0].unused_columns == []


def test_a_note_about_a_phone_call_is_a_note(read):
    assert len(stored(read, {"Telephone note": "Feels better"}).records.notes) == 1


@pytest.mark.parametrize(
    ("names", "drugs"), [(["aspirin", "senna"], {"aspirin", "senna"}), (["Ann Lee", "Ann Lee"], set())]
)
def test_name_beside_drug_codes_is_the_drugs_unless_it_is_the_patients(read, names, drugs):
    events = read(f"subject_id,name,ndc\n1,{names[0]},00904404073\n1,{names[1]},00904516561\n").records.events
    assert set(events.code[events.source == "drug"]) == drugs
    assert "Ann Lee" not in set(events.description)


def test_a_user_can_choose_to_keep_one(read):
    assert read("mrn,postcode\n1,AB1 2CD\n", roles={"Postcode": "attribute"}).records.attributes == ["postcode"]


def test_headers_of_other_countries_and_trades(read):
    columns = dict.fromkeys(["Known as", "Nazwisko", "Фамилия", "姓名", "Christian name"], "Lee")
    columns |= dict.fromkeys(["Full legal name", "Referrer", "Key worker", "Signed"], "Ann Lee")
    columns |= {"OHIP": "1234567890", "x1": "Lindenstraße 12", "x2": "12 rue des Lilas"}
    assert len(stored(read, columns).tables[0].unused_columns) == len(columns)


def test_a_long_number_that_only_one_patient_has_is_left_out_under_any_header(read):
    content = "mrn,H&C,card,cost\n" + "".join(f"{n},320000000{n},A12345678{n},1234567{n}.5\n" for n in range(4))
    assert read(content).records.attributes == ["cost"]


def test_letters_that_are_named_after_people_give_no_name_as_an_id(read, rows):
    letters = {"Lee Ann 4001.txt": "Calm", "4002_Ray_Bo.txt": "Up", "Lee Ann 4001 (2).txt": "Asleep"}
    reading = read(letters | {"4002_Ray_Bo - Copy.txt": "Up"})
    assert rows(reading.records.notes, "patient_id", "text") == [("4001", "Calm"), ("4002", "Up"), ("4001", "Asleep")]
    assert list(reading.rejected.reason) == ["It is a copy of another letter."]
    assert list(read({"Case A1.txt": "Calm", "Case B1.txt": "Up"}).records.notes.patient_id) == ["Case A1", "Case B1"]
    with pytest.raises(UserError, match="named after people"):
        read({"Lee, Ann.txt": "Calm", "Bo Ray.txt": "Up"})


def under_an_opaque_header(read, values):
    return read("mrn,Q1\n" + "".join(f'{number},"{value}"\n' for number, value in enumerate(values.split("|"), 101)))


@pytest.mark.parametrize(
    "names",
    [
        "Ann Lee|Priya Natarajan|Tom O'Brien|Mary-Jane Watson",
        "LEE, ANN|OKAFOR, GRACE|VAN DIJK, PIETER|SMITH, JOHN A",
        "kari nordmann|ole hansen|josé garcía lópez|anna müller",
        "J. Smith|A.B. Jones|R Patel|M. Rossi",
        "LEE^ANN|SMITH^JOHN|KHAN^AISHA",
        "Ann|Tom|Priya|Olga|Mohammed|Sven|Grace|Pedro|Xyzzy",
        "Smith|Jones|Patel|Nguyen|Hansen|Müller|García|Rossi|Xyzzy",
    ],
)
def test_names_are_left_out_whatever_their_header(read, names):
    reading = under_an_opaque_header(read, names)
    assert reading.tables[0].unused_columns == ["q1"] and "name or locate a person: q1" in reading.notices[0]


@pytest.mark.parametrize(
    "values",
    [
        "White|Black|Asian|Brown|Mixed|Other",
        "Heart Failure|Chest Pain|Wilson Disease|Hip Fracture|Back Pain|Head Injury",
        "Care Home|Own Home|Nursing Home|Sheltered Housing",
        "January|February|March|April|May|June|July|August|September|October|November|December",
        "Left Arm|Right Arm|Left Leg|Right Leg",
        "London|Leeds|Bristol|York|Glasgow|Cardiff|Bath|Oxford|Derby",
        "No pain|Mild pain|Some pain|Bad pain",
    ],
)
def test_categories_that_share_words_with_names_are_kept(read, values):
    assert under_an_opaque_header(read, values).tables[0].unused_columns == []
