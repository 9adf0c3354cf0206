import base64
import json


def lines(*objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


def observation(subject, **fields):
    return {"resourceType": "Observation", "subject": {"reference": subject}, "code": {"text": "K"}} | fields


def test_keys_that_differ_only_in_punctuation_keep_their_own_values(read, rows):
    content = lines({"patient_id": 1, "neut %": 60, "neut #": 4}, {"Patient ID": 2, "neut #": 5})
    patients = read({"counts.jsonl": content}).records.patients
    assert rows(patients, "patient_id", "neut", "neut_2") == [("1", "60", "4"), ("2", "", "5")]


def test_a_line_that_holds_a_list_does_not_mix_its_patients(read, rows):
    people = [{"patient_id": number, "age": 50 + number} for number in range(3)]
    patients = read({"people.jsonl": lines(people[0], people[1:])}).records.patients
    assert rows(patients, "patient_id", "age") == [("0", "50"), ("1", "51"), ("2", "52")]


def test_a_patients_lists_of_notes_codes_and_stays_are_tables(read, rows):
    first = {"id": "a", "age": 80, "notes": [{"id": 7, "date": "2024-01-13", "text": "Calm."}, {"text": "Slept."}]}
    stay = {"visit_id": "s", "date": "2024-02-13", "diagnoses": [{"code": "F05"}, {"code": "I10"}]}
    second = {"id": "b", "age": 70, "notes": [], "stays": [stay], "carers": [{"role": "son"}]}
    records = read({"people.jsonl": lines(first, second)}).records
    assert rows(records.notes, "patient_id", "time", "text") == [("a", "2024-01-13", "Calm."), ("a", "", "Slept.")]
    assert rows(records.events, "patient_id", "visit_id", "time", "source", "code") == [
        ("b", "s", "2024-02-13", "icd10", "F05"),
        ("b", "s", "2024-02-13", "icd10", "I10"),
    ]
    assert rows(records.patients, "patient_id", "visit_id", "age") == [("a", "", "80"), ("b", "", "70"), ("b", "s", "")]


def test_a_bundle_with_an_entry_on_each_line_is_one_document(read):
    for count in (1, 3):
        entries = ",\n".join(json.dumps({"resource": observation(f"Patient/{number}")}) for number in range(count))
        reading = read({"bundle.json": f'{{"resourceType": "Bundle", "entry": [\n{entries}\n]}}'})
        assert (len(reading.records.events), len(reading.rejected)) == (count, 0)


def test_an_address_that_every_bundle_uses_means_that_bundles_patient(read, rows):
    def bundle(patient):
        text = base64.b64encode(f"Note on {patient}".encode()).decode()
        subject = {"reference": "urn:uuid:1"}
        note = {"resourceType": "DocumentReference", "subject": subject, "content": [{"attachment": {"data": text}}]}
        person = {"fullUrl": "urn:uuid:1", "resource": {"resourceType": "Patient", "id": patient}}
        resources = [note, observation("urn:uuid:1", valueString=patient)]
        return {"resourceType": "Bundle", "entry": [*({"resource": part} for part in resources), person]}

    records = read({"export.ndjson": lines(*map(bundle, "aba"))}).records
    assert set(rows(records.notes, "patient_id", "text")) == {("a", "Note on a"), ("b", "Note on b")}
    assert set(rows(records.events, "patient_id", "value")) == {("a", "a"), ("b", "b")}


def test_a_null_in_a_resource_is_a_field_that_is_not_there(read, rows):
    resource = observation("Patient/1", meta=None, valueString=None, valueQuantity={"value": 4.5, "comparator": None})
    assert rows(read({"export.ndjson": lines(resource)}).records.events, "value") == [("4.5",)]


def test_the_newest_version_of_a_patient_or_a_stay_counts_wherever_it_stands(read, rows):
    def versions(year, gender, setting):
        shared = {"id": "1", "meta": {"lastUpdated": f"{year}-01-01T00:00:00Z"}}
        stay = {"resourceType": "Encounter", "subject": {"reference": "Patient/1"}, "class": {"code": setting}}
        return shared | {"resourceType": "Patient", "gender": gender}, shared | stay

    content = lines(*versions(2024, "female", "IMP"), *versions(2023, "unknown", "EMER"))
    assert rows(read({"export.ndjson": content}).records.patients, "sex", "visit_type") == [("F", ""), ("", "IMP")]


def test_a_fhir_date_that_cannot_be_read_is_reported(read):
    reading = read({"export.ndjson": lines(observation("Patient/1", effectiveDateTime="31/01/2024"))})
    assert len(reading.records.events) == 1
    assert "1 FHIR date that cannot be read, such as “31/01/2024”" in reading.notices[0]
