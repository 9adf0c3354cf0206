import base64
import json

import pytest

from anchorlab.core.errors import UserError
from anchorlab.core.records.editing import without_import
from anchorlab.ingest.read import preview
from anchorlab.ingest.source.documents import PDF, WORD
from tests.core.records.test_editing import log_of
from tests.ingest.source.test_documents import pdf, word

OMOP = {
    "1.csv": "PERSON_ID,GENDER_CONCEPT_ID,YEAR_OF_BIRTH,MONTH_OF_BIRTH\n1,8532,1940,NA\n",
    "2.csv": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date\n5,1,9201,2020-01-01\n",
    "3.csv": "concept_id\tconcept_name\tvocabulary_id\tconcept_code\n"
    '10\thaloperidol\tRxNorm\t5093\n11\t"Typical" antipsychotics\tATC\tN05A\n12\tDelirium\tICD10CM\tF05\n'
    "13\tNursing note\tLOINC\t34746-8\n14\tCRP\tLOINC\t1988-5\n0\tNo matching concept\tNone\tNo matching concept\n",
    "4.csv": "ancestor_concept_id,descendant_concept_id\n10,10\n11,10\n11,99\n",
    "5.csv": "person_id,drug_concept_id,drug_exposure_start_date,visit_occurrence_id\n1,10,20200102,5\n",
    "6.csv": "person_id,condition_concept_id,condition_start_date,condition_source_value,condition_source_concept_id\n"
    "1,0,2020-01-03,F05,12\n1,0,2020-01-03,local,0\n1,0,2020-01-03,,0\n",
    "7.csv": "person_id,measurement_concept_id,measurement_date,operator_concept_id,value_as_number\n"
    "1,14,2021-08-01,4171756,5\n",
    "8.csv": "note_id,person_id,note_date,note_type_concept_id,note_class_concept_id,note_text,visit_occurrence_id\n"
    "3,1,2020-01-02,0,13,NA,NA\n",
    "9.csv": "drug_era_id,person_id,drug_concept_id,drug_era_start_date\n1,1,10,2020-01-02\n",
}


def test_omop_tables_are_known_by_their_columns(read, rows):
    reading = read(OMOP)
    records = reading.records
    assert rows(records.patients, "visit_id", "sex", "age") == [("", "F", "81"), ("5", "", "79")]
    assert rows(records.notes, "visit_id", "note_id", "note_type", "text") == [("", "3", "Nursing note", "NA")]
    assert rows(records.events, "visit_id", "source", "code", "description", "time", "value") == [
        ("", "icd10", "F05", "Delirium", "2020-01-03", ""),
        ("", "condition", "local", "", "2020-01-03", ""),
        ("5", "drug", "5093", "haloperidol", "2020-01-02", ""),
        ("", "lab", "1988-5", "CRP", "2021-08-01", "<5"),
    ]
    assert rows(records.hierarchy, *records.hierarchy) == [("drug", "5093", "N05A", '"Typical" antipsychotics')]
    assert rows(reading.rejected, "file", "line") == [("6.csv", "4")]
    assert any("9.csv" in notice for notice in reading.notices)


def test_omop_without_its_vocabulary_keeps_concept_ids(read):
    reading = read(OMOP["5.csv"])
    assert list(reading.records.events["code"]) == ["10"]
    assert "no CONCEPT table" in reading.notices[0]


CONCEPTS = """concept_id,concept_name,vocabulary_id,concept_code
1,Heart failure,SNOMED,84114007
2,Hypertension,SNOMED,38341003
3,Hypertensive heart disease with heart failure,ICD10CM,I11.0
4,ibuprofen,RxNorm,140
5,Influenza vaccine,CVX,140
6,Glucose,LOINC,2345-7
7,Home address,LOINC,56799-0
"""


def test_an_omop_row_keeps_its_icd_code_and_vocabularies_stay_apart(read, rows):
    conditions = (
        "condition_occurrence_id,person_id,condition_concept_id,condition_start_date,condition_source_value,"
        "condition_source_concept_id,condition_status_source_value\n"
        "1,1,1,2020-01-03,I11.0,3,\n2,1,2,2020-01-03,I11.0,3,\n3,2,1,2020-01-03,4280,0,\n4,3,1,2020-01-03,84114007,0,\n"
        "5,4,1,2020-01-03,,0,Ruled out\n"
    )
    drugs = "person_id,drug_concept_id,drug_exposure_start_date\n1,4,2020-01-02\n2,5,2020-01-02\n"
    reading = read({"concept.csv": CONCEPTS, "c.csv": conditions, "d.csv": drugs})
    events = reading.records.events
    assert rows(events[events["source"] != "condition"], "patient_id", "source", "code", "event_id") == [
        ("1", "icd10", "I11.0", "condition_occurrence/1"),
        ("2", "icd9", "4280", "condition_occurrence/3"),
        ("1", "drug", "140", ""),
        ("2", "drug", "CVX 140", ""),
    ]
    assert list(reading.rejected["reason"]) == ["Its status is Ruled out."]


def test_an_omop_result_has_a_unit_a_flag_and_its_words(read, rows):
    measurements = (
        "person_id,measurement_concept_id,measurement_date,measurement_datetime,value_as_number,value_as_concept_id,"
        "unit_concept_id,unit_source_value,range_low,range_high,value_source_value\n"
        "1,6,2020-01-02,2020-01-02 08:30:00,250,0,8840,,70,110,\n1,6,2020-01-03,2020-01-03 00:00:00,5,0,0,mmol/L,,,\n"
        "1,6,2020-01-04,,,9189,0,,,,\n1,7,2020-01-05,,,0,0,,,,12 Elm Street\n"
    )
    events = read({"concept.csv": CONCEPTS, "m.csv": measurements}).records.events
    assert rows(events, "value", "unit", "flag") == [
        ("250", "mg/dL", "H"),
        ("5", "mmol/L", ""),
        ("Negative", "", ""),
        ("", "", ""),
    ]
    assert list(events["whole_day"]) == [False, True, True, True]


def resource(kind, **fields):
    return {"resourceType": kind, "id": "r", "subject": {"reference": "Patient/p"}, **fields}


def export(*resources):
    return {"export.ndjson": "".join(json.dumps(entry) + "\n" for entry in resources)}


def attached(text, content_type="text/plain", encoding="utf-8"):
    return {"contentType": content_type, "data": base64.b64encode(text.encode(encoding)).decode()}


def document(*attachments, **fields):
    return resource("DocumentReference", content=[{"attachment": part} for part in attachments], **fields)


def concept(code, system="http://snomed.info/sct"):
    return {"coding": [{"system": system, "code": code}]}


@pytest.mark.parametrize(
    ("attachments", "text"),
    [
        ([attached("søvn", "text/plain; charset=ISO-8859-1", "latin-1")], "søvn"),
        (
            [attached("<style>p{}</style><p>No  <b>fe</b>ver</p><p>a &lt; b<br>c</p>", "text/html")],
            "No fever\n\na < b\nc",
        ),
        ([attached("<p>rich</p>", "text/html"), attached("plain")], "plain"),
        ([{"url": "Binary/b"}], "linked"),
        ([{"contentType": PDF, "data": base64.b64encode(pdf(["Gout."])).decode()}], "Gout."),
        ([{"contentType": WORD, "data": base64.b64encode(word("<p><r><t>Gout.</t></r></p>")).decode()}], "Gout."),
        ([attached("odd", "ASCII Text")], "odd"),
        ([attached("damaged", "application/pdf"), attached(r"{\rtf1 rich\par text}", "text/rtf")], "rich\ntext"),
    ],
)
def test_a_fhir_attachment_becomes_plain_text(read, attachments, text):
    binary = {"resourceType": "Binary", "id": "b", **attached("linked")}
    assert list(read(export(document(*attachments, status="superseded"), binary)).records.notes["text"]) == [text]


@pytest.mark.parametrize(
    ("faulty", "reason"),
    [
        (document(attached("x"), status="entered-in-error"), "entered-in-error"),
        (document(attached("x", "application/pdf")), "damaged"),
        (document({"url": "Binary/absent"}), "no attachment"),
        (document(attached("x", "image/png")), "no attachment"),
        (resource("Condition", code=concept("1"), verificationStatus=concept("differential")), "differential"),
        (resource("MedicationRequest", medicationCodeableConcept=concept("1"), intent="proposal"), "not ordered"),
        (resource("MedicationStatement", medicationCodeableConcept=concept("1"), status="intended"), "intended"),
        (resource("MedicationDispense", medicationCodeableConcept=concept("1"), status="on-hold"), "on-hold"),
        (resource("Condition", code=concept("1"), verificationStatus={"text": "Refuted"}), "refuted"),
        (resource("MedicationAdministration", medicationCodeableConcept=concept("1"), notGiven=True), "not given"),
        (document({"data": "not base64!"}), "not base64"),
        (resource("Condition", code=concept("1"), verificationStatus=concept("refuted")), "refuted"),
        (resource("Procedure", code=concept("1"), status="not-done"), "not-done"),
        (resource("Condition", code=concept("1"), subject={"reference": "Group/g"}), "patient"),
        (resource("Condition", code="1"), "shape"),
    ],
)
def test_a_fhir_resource_that_cannot_be_used_is_reported(read, faulty, reason):
    reading = read(export({"resourceType": "Patient", "id": "p"}, faulty))
    assert (len(reading.records.notes), len(reading.records.events), list(reading.rejected["line"])) == (0, 0, [2])
    assert reason in reading.rejected["reason"][0]


def test_fhir_events_have_a_source_code_and_value(read, rows):
    both = {"coding": concept("2776000")["coding"] + concept("F05", "http://hl7.org/fhir/sid/icd-10-cm")["coding"]}
    systolic = {"code": concept("8480-6"), "valueQuantity": {"value": 120.5, "comparator": ">"}}
    contained = {"resourceType": "Medication", "id": "c", "code": concept("1191")}
    reading = read(
        export(
            resource("Condition", code=both, subject={"reference": "https://example.org/Patient/p/_history/2"}),
            resource("Observation", code=concept("85354-9"), component=[systolic]),
            resource("Observation", code=concept("72166-2"), category=[concept("social-history")], valueString="No"),
            resource("MedicationRequest", medicationReference={"reference": "Medication/m"}),
            resource("MedicationRequest", medicationReference={"reference": "#c"}, contained=[contained]),
            {"resourceType": "Medication", "id": "m", "code": concept("5093")},
            resource("Claim"),
        )
    )
    assert set(reading.records.events["patient_id"]) == {"p"}
    assert set(rows(reading.records.events, "source", "code", "value")) == {
        ("icd10", "F05", ""), ("condition", "2776000", ""), ("lab", "85354-9", ""), ("lab", "8480-6", ">120.5"),
        ("observation", "72166-2", "No"), ("drug", "SNOMED 5093", ""), ("drug", "SNOMED 1191", ""),
    }  # fmt: skip
    assert "1 Claim" in reading.notices[0]


def test_a_report_is_a_note_unless_a_document_already_holds_it(read, rows):
    reading = read(
        export(
            resource("DiagnosticReport", presentedForm=[attached("same")]),
            resource("DiagnosticReport", id="ct", presentedForm=[attached("Long")], conclusion="Bleed"),
            document(attached("same")),
        )
    )
    assert rows(reading.records.notes, "section", "text") == [("", "same"), ("", "Long"), ("conclusion", "Bleed")]
    assert list(reading.rejected["line"]) == [1]


def test_a_conclusion_outlasts_a_repeated_or_unreadable_attachment(read, rows):
    reading = read(
        export(
            document(attached("same")),
            resource(
                "DiagnosticReport", presentedForm=[attached("same")], conclusion="Clot", conclusionCode=[concept("7")]
            ),
            resource("DiagnosticReport", id="mr", presentedForm=[attached("x", "application/pdf")], conclusion="Bleed"),
        )
    )
    assert list(reading.records.notes["text"]) == ["same", "Clot", "Bleed"]
    assert rows(reading.records.events, "source", "code") == [("condition", "7")]
    assert "only the conclusion" in reading.notices[0]


@pytest.mark.parametrize(
    ("report", "sections"),
    [
        ("Query: clot. A filling defect.", ["", "conclusion"]),
        ("Look for clot.", ["", "conclusion"]),
        ("So: clot.", [""]),
    ],
)
def test_a_conclusion_is_kept_unless_the_report_ends_in_it(read, report, sections):
    reading = read(export(resource("DiagnosticReport", presentedForm=[attached(report)], conclusion="clot.")))
    assert list(reading.records.notes["section"]) == sections


def test_a_note_is_replaced_by_an_identifier_that_is_its_alone(read):
    def replacing(value):
        return [{"code": "replaces", "target": {"identifier": {"system": "urn:s", "value": value}}}]

    own, shared = ({"system": "urn:s", "value": value} for value in ("own", "shared"))
    reading = read(
        export(
            document(attached("New."), id="new", relatesTo=replacing("own") + replacing("shared")),
            document(attached("Old."), id="old", masterIdentifier=own, identifier=[shared]),
            document(attached("Other."), id="other", identifier=[shared]),
        )
    )
    assert list(reading.records.notes["text"]) == ["New.", "Other."]
    assert any("Several notes have 1 identifier by which" in notice for notice in reading.notices)


@pytest.mark.parametrize("order", ["old new", "new old", "old new old", "old+new old", "new newer old"])
def test_a_note_is_replaced_by_its_identifier_whichever_is_imported_first(read, order):
    identifier = {"system": "urn:s", "value": "7"}
    replaces = [{"code": "replaces", "target": {"identifier": identifier}}]
    notes = {
        name: document(attached(f"The {name}."), id=name, identifier=[identifier], relatesTo=relations)
        for name, relations in [("old", []), ("new", replaces), ("newer", replaces)]
    }
    log = log_of(*(read(export(*map(notes.get, names.split("+")))).records for names in order.split()))
    assert set(log.rows("notes", log.current("notes")).text) == {f"The {name}." for name in notes if name in order} - {
        "The old."
    }
    if order == "old new":
        log = without_import(log, 2)
        assert list(log.rows("notes", log.current("notes")).text) == ["The old."]


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        (concept("LA11883-8", "http://loinc.org"), "Not detected"),
        (concept("10828004") | {"text": "See comment"}, "Positive"),
        (concept("10828004") | {"text": "Positive for toxin B"}, "Positive for toxin B"),
    ],
)
def test_a_coded_result_says_what_its_code_does(read, answer, value):
    events = read(export(resource("Observation", code=concept("1"), valueCodeableConcept=answer))).records.events
    assert list(events["value"]) == [value]


def test_only_the_newest_version_counts_and_a_void_one_is_retracted(read, rows):
    def potassium(value, **fields):
        return resource("Observation", code=concept("k"), valueQuantity={"value": value, "unit": "mmol/L"}, **fields)

    replaces = [{"code": "replaces", "target": {"reference": "DocumentReference/old"}}]
    records = read(
        export(
            potassium(4.1, status="corrected", interpretation=[concept("N")]),
            potassium(7.1, status="final"),
            resource("Condition", code=concept("1"), meta={"lastUpdated": "2024-02-01T00:00:00Z"}),
            resource(
                "Condition",
                code=concept("1"),
                meta={"lastUpdated": "2024-01-01T00:00:00Z"},
                verificationStatus=concept("differential"),
            ),
            {"resourceType": "Procedure", "id": "gone", "status": "entered-in-error"},
            document(attached("Clot."), id="old", status="superseded"),
            document(attached("No clot."), id="new", relatesTo=replaces),
        )
    ).records
    assert rows(records.events, "event_id", "value", "unit", "flag") == [
        ("Observation/r", "4.1", "mmol/L", "N"), ("Condition/r", "", "", ""),
    ]  # fmt: skip
    assert list(records.notes["text"]) == ["No clot."]
    assert rows(records.retractions, "patient_id", "note_id") == [
        ("", "Procedure/gone"),
        ("p", "DocumentReference/old"),
    ]


def test_fhir_vocabularies_that_share_a_number_stay_apart(read):
    systems = [
        "http://www.nlm.nih.gov/research/umls/rxnorm",
        "http://hl7.org/fhir/sid/cvx",
        "https://example.org/drugs",
    ]
    orders = [resource("MedicationRequest", medicationCodeableConcept=concept("140", system)) for system in systems]
    assert list(read(export(*orders)).records.events["code"]) == ["140", "CVX 140", "example.org/drugs 140"]
    assert list(read(export(orders[2])).records.events["code"]) == ["example.org/drugs 140"]  # RxNorm's may come later


def test_a_year_or_a_month_dates_no_event(read):
    times = ("2009", "2009-03", "2024-03-01")
    done = [resource("Procedure", id=time, code=concept("1"), performedDateTime=time) for time in times]
    assert list(read(export(*done)).records.events["time"].notna()) == [False, False, True]


def test_a_code_without_a_display_takes_the_title_of_the_edition_that_its_system_names(read):
    systems = ("http://hl7.org/fhir/sid/icd-10-cm", "urn:oid:2.16.840.1.113883.6.3")
    conditions = [resource("Condition", id=str(len(system)), code=concept("R65.1", system)) for system in systems]
    us, who = read(export(*conditions)).records.events["description"]
    assert "non-infectious origin" in us
    assert "of infectious origin" in who


STAY = resource("Encounter", id="e", period={"start": "2024-03-01T08:00:00", "end": "2024-03-09T12:00:00"})
IN_STAY = {"encounter": [{"reference": "Encounter/e"}]}


@pytest.mark.parametrize(
    ("fields", "time"),
    [
        ({"date": "2025-06-01T00:00:00", "context": {"period": {"start": "2024-03-02T10:00:00"}}}, "2024-03-02 10:00"),
        ({"date": "2024-03-04T15:00:00", "context": IN_STAY}, "2024-03-04 15:00"),
        ({"date": "2024-03-12T15:00:00", "context": IN_STAY}, "2024-03-09 12:00"),
        ({"date": "2026-01-01T09:00:00", "context": IN_STAY}, "2024-03-01 08:00"),
        (
            {"date": "2026-01-01T09:00:00", "context": IN_STAY, "type": {"text": "Discharge summary"}},
            "2024-03-09 12:00",
        ),
        ({"date": "2026-01-01T09:00:00"}, "2026-01-01 09:00"),
    ],
)
def test_a_fhir_note_takes_the_time_of_care(read, fields, time):
    assert str(read(export(document(attached("x"), **fields), STAY)).records.notes["time"][0]) == f"{time}:00"


@pytest.mark.parametrize(
    ("fields", "time"),
    [
        ({"onsetDateTime": "2009", "recordedDate": "2024-03-02"}, "2024-03-02"),
        ({"onsetDateTime": "2009-05-01", "encounter": {"reference": "Encounter/e"}}, "2024-03-01"),
        (
            {"onsetDateTime": "2024-03-03", "recordedDate": "2024-03-09", "encounter": {"reference": "Encounter/e"}},
            "2024-03-03",
        ),
        ({"onsetDateTime": "2024-03-05"}, "2024-03-05"),
        ({"onsetDateTime": "2009-05-01"}, "NaT"),
    ],
)
def test_an_old_onset_does_not_date_a_condition(read, fields, time):
    note = document(attached("x"), date="2024-03-01T10:00:00")
    events = read(export(resource("Condition", code=concept("1"), **fields), STAY, note)).records.events
    assert str(events["time"][0])[:10] == time


def test_a_bundle_resolves_its_own_references(read, rows):
    patient = {"reference": "urn:uuid:1"}
    resources = [
        resource("Encounter", id="e", subject=patient, period={"start": "2020-01-01T23:00:00-05:00"}),
        {"resourceType": "Patient", "id": "p", "gender": "female", "birthDate": "1940-01-02"},
        document(attached("x"), subject=patient, date="2021-06", context={"encounter": [{"reference": "urn:uuid:0"}]}),
    ]
    entries = [{"fullUrl": f"urn:uuid:{number}", "resource": entry} for number, entry in enumerate(resources)]
    records = read({"b.json": json.dumps({"resourceType": "Bundle", "entry": entries}, indent=1)}).records
    assert rows(records.notes, "patient_id", "visit_id") == [("p", "e")]
    assert rows(records.patients, "visit_id", "sex", "age") == [("", "F", "79"), ("e", "", "79")]


VISITS = """<visit>
  <index>007</index><Age> 44 </Age><Sex>M</Sex>
  <ChiefComplaint> fall &amp; cut </ChiefComplaint><MDcomments><![CDATA[BP <90]]></MDcomments>
  <Diagnosis><D_name>SYNCOPE</D_name><D_code>780.2</D_code><D1_name>FALL</D1_name><D1_code>E888.9</D1_code></Diagnosis>
</visit>
<!-- <visit><index>old</index></visit> -->
<visit><index>8</index><ChiefComplaint>&undefined;</ChiefComplaint></visit>
<visit><index>9</index><Plan>home</Plan></visit><visit><Age>3</Age></visit>
"""


@pytest.mark.parametrize("content", [VISITS, f'<?xml version="1.0"?>\n<visits>{VISITS}</visits>'], ids=["bare", "root"])
def test_anchor_explorer_visits_are_read_with_or_without_a_root(read, rows, content):
    reading = read({"patients.xml": content})
    assert rows(reading.records.patients, "patient_id", "age", "sex") == [("007", "44", "M"), ("9", "", "")]
    assert rows(reading.records.notes, "note_type", "text") == [
        ("chiefcomplaint", "fall & cut"),
        ("mdcomments", "BP <90"),
    ]
    assert rows(reading.records.events, "patient_id", "source", "code", "description") == [
        ("007", "icd9", "780.2", "SYNCOPE"), ("007", "icd9", "E888.9", "FALL"),
    ]  # fmt: skip
    assert list(reading.rejected["line"]) == [2, 4]


def test_anchor_explorer_settings_say_which_fields_are_text(read):
    settings = "<settings><dataTypes><datum type='text'><field name='Plan' path='.'/></datum></dataTypes></settings>"
    assert "home" in set(read({"patients.xml": VISITS, "settings.xml": settings}).records.notes["text"])


def test_xml_entities_are_refused(read, write):
    entity = f'<!DOCTYPE v [<!ENTITY e SYSTEM "{write("other.txt", "private").as_uri()}">]>'
    with pytest.raises(UserError, match="entities"):
        read({"a.xml": entity + "<visit><index>1</index><MDcomments>&e;</MDcomments></visit>"})


def test_a_preview_names_the_standards(write):
    files = {"person.csv": OMOP["1.csv"], **export(resource("Condition")), "patients.xml": VISITS}
    shown = preview([write(name, content) for name, content in files.items()])
    assert [(entry.kind, entry.mapping) for entry in shown] == [
        ("OMOP PERSON", None), ("FHIR resources", None), ("Anchor Explorer visits", None),
    ]  # fmt: skip


def test_a_category_that_lost_its_zero_is_icd9_only_beside_other_icd9_codes(read, rows):
    mixed = read("patient_id,icd10\n1,I10\n1,E11.9\n1,F05\n2,428.0\n2,42\n").records.events
    assert rows(mixed, "source", "code")[-1] == ("icd9", "042")
    assert set(read("patient_id,icd10\n1,I10\n1,E11.9\n1,F05\n2,99\n").records.events["source"]) == {"icd10"}
