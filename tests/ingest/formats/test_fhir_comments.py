"""What clinicians write on a FHIR resource becomes notes, which follow that resource."""

import json

import pytest

from anchorlab.core.records.editing import without_import
from anchorlab.ingest.formats.fhir.resources import EVENT_TYPES
from tests.core.records.test_editing import log_of

FIRST = {"text": "Worse at night.", "time": "2024-03-02T08:00:00Z", "authorString": "Dr Quillfeather"}
SECOND = {"text": "Lucid again.", "time": "2024-03-05T08:00:00Z"}


def resource(kind="Condition", **fields):
    event = EVENT_TYPES[kind]
    known = {event.concept: {"text": "Delirium"}, event.times[-1]: "2024-03-01T10:00:00Z"}
    return {"resourceType": kind, "id": "1", "subject": {"reference": "Patient/p"}, **known, **fields}


@pytest.fixture
def export(read):
    return lambda *resources: read({"export.ndjson": "\n".join(map(json.dumps, resources))}).records


def test_every_kind_of_event_gives_its_comments(export, rows):
    notes = export(*(resource(kind, note=[FIRST]) for kind in EVENT_TYPES)).notes
    assert set(rows(notes, "note_type", "text")) == {(f"{kind} comment", FIRST["text"]) for kind in EVENT_TYPES}


def test_a_comment_has_its_own_time_or_else_its_events(export, rows):
    reactions = [{"note": [{"text": "Hives."}]}, {"note": "Wheeze."}]
    notes = export(resource("AllergyIntolerance", note=[FIRST, SECOND, {"text": " "}], reaction=reactions)).notes
    assert rows(notes, "time", "text") == [
        ("2024-03-02 08:00:00", "Worse at night."),
        ("2024-03-05 08:00:00", "Lucid again."),
        ("2024-03-01 10:00:00", "Hives.\n\nWheeze."),
    ]
    assert set(notes.note_id) == {"AllergyIntolerance/1"}


@pytest.mark.parametrize("code", [{"coding": [{"code": "56799-0", "display": "Address"}]}, {"text": "Address"}])
def test_an_observation_of_an_address_gives_neither_its_value_nor_its_comment(export, code):
    records = export(resource("Observation", code=code, valueString="2 Mill Lane", note=[{"text": "Now at no. 3."}]))
    assert (records.events.value.tolist(), len(records.notes)) == ([""], 0)


@pytest.mark.parametrize(
    ("fields", "left"),
    [
        ({"note": [FIRST, SECOND]}, ["Worse at night.", "Lucid again."]),
        ({"note": [FIRST | {"text": "Calm at night."}]}, ["Calm at night."]),
        ({}, []),
        ({"note": [FIRST], "verificationStatus": {"coding": [{"code": "entered-in-error"}]}}, []),
    ],
)
def test_comments_are_corrected_and_withdrawn_with_their_resource(export, fields, left):
    other = resource(subject={"reference": "Patient/q"}, note=[{"text": "Other."}])
    old, new = resource(note=[FIRST, SECOND]), resource(meta={"versionId": "2"}, **fields)
    log = log_of(export(other, old), export(new))
    assert log.records().notes.text.tolist() == export(other, old, new).notes.text.tolist() == ["Other.", *left]
    assert len(without_import(log, 2).records().notes) == 3
