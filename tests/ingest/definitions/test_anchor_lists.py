import pytest

from anchorlab.core.anchoring import anchor_patients
from anchorlab.core.definition import Anchor, Certainty, Scope
from anchorlab.core.errors import UserError
from anchorlab.ingest.definitions.anchor_lists import write_list
from anchorlab.services.definition_files import read_definition
from tests.building import anchored_ids, definition_of, index_of, records_of

LIST = """\
icd9|428.0
med dispensed|008200
med history|008200
mdcomments|nsg . home
triage note|nsg . home
triage note|hiv+
mdcomments|stage simnum
"""


def test_a_list_finds_what_it_names_and_is_written_back_the_same():
    offer = read_definition(("\ufeff" + LIST + "\n ICD9 | 428.0 \n").replace("\n", "\r\n").encode(), "nursing_home")
    assert offer.name == "nursing home"
    assert write_list(offer.definition) == (LIST, [])
    notes = [
        ("home", "Triage note", "From nsg. home today"),
        ("hiv", "triage note", "Known HIV+ man"),
        ("stage", "MDcomments", "Stage 4 ulcer"),
        ("no plus", "triage note", "HIV test sent"),
        ("no number", "mdcomments", "stage of life"),
        ("other type", "triage note", "stage 4"),
    ]
    events = [("heart", "icd9", "4280"), ("drug", "Med history", "008200"), ("no zeros", "med history", "8200")]
    index = index_of(
        records_of(
            [dict(zip(("patient_id", "note_type", "text"), note, strict=True)) for note in notes],
            [dict(zip(("patient_id", "source", "code"), event, strict=True)) for event in events],
        )
    )
    anchored = anchor_patients(index, offer.definition).anchored
    found = {patient for patient, is_anchored in zip(index.patient_ids, anchored, strict=True) if is_anchored}
    assert found == {"home", "hiv", "stage", "heart", "drug"}


def test_the_number_placeholder_matches_what_begins_with_a_digit():
    notes = {"a": "stage 0", "b": "Stage 9.5", "c": "stage 3b", "d": "stage number", "e": "stage: 4", "f": "stage iv"}
    assert anchored_ids(index_of(records_of(notes)), "stage {Number}") == {"a", "b", "c"}
    with pytest.raises(UserError, match="holds no word"):
        Anchor("{number}")


def test_an_identifier_is_never_read_as_an_operator():
    offer = read_definition(b"mdcomments|bp < simnum\nmdcomments|dx : a & b*\ntriage note|+\nmed history|a:b*")
    assert [anchor.text for anchor in offer.definition.anchors] == ["bp {number}", '"dx : a b"', 'med history:"a:b*"']
    assert offer.notices[0].endswith("left out: 3.")
    with pytest.raises(UserError, match="Line 2 "):
        read_definition(b"icd9|428.0\nicd9 428.1")


def test_writing_says_all_that_a_list_cannot_hold():
    twice = Anchor("fell", certainty=Certainty(2), scope=Scope(("Nursing",)))
    left_out = ["!wheelchair", "confus*", "age>=65", "a & b", "drug:war*", "icd9:140-172", "icd9:*"]
    text, losses = write_list(definition_of("icd9:V58.*", "icd10:F05", twice, *left_out, period="this_stay"))
    assert text == "icd9|V58\nicd10|F05\nmdcomments|fell\ntriage note|fell\n"
    assert losses[0] == "“fell” is written without its conditions: seen at least 2 times, in notes of type “Nursing”."
    assert [loss.split("”")[0][1:] for loss in losses if "” is left out" in loss] == left_out
    assert "new in this stay" in losses[-2]
    assert losses[-1].endswith(": icd10.")
