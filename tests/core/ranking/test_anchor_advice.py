import pytest

from anchorlab.core.anchors.definition import Anchor
from anchorlab.core.errors import UserError
from anchorlab.core.ranking.anchor_advice import advise, check_units
from tests.support.building import definition_of, index_of, records_of

INDEX = index_of(
    records_of(
        {"1": "Confused at night.", "2": "Shouting all day.", "3": "Calm."},
        events=[
            {"patient_id": "1", "source": "icd10", "code": "F05.9"},
            {"patient_id": "2", "source": "drug", "code": "Haloperidol 2 mg"},
            {"patient_id": "3", "source": "drug", "code": "Aspirin"},
        ],
        patients=[{"patient_id": "1", "age": "81", "sex": "F"}, {"patient_id": "2", "age": "45", "sex": "M"}],
    )
)


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("f059", "As a code, this cohort has: icd10:F05.9."),
        ("haloperidol", "As a code, this cohort has: drug:Haloperidol 2 mg."),
        ("drug:haloper", "This cohort has: drug:Haloperidol 2 mg."),
        ("confused & sex:female", "here: sex:F, sex:M."),
        ("age>200", "from 45 to 81."),
        ("confused OR shouting", "add each as an anchor of its own."),
        ("confused, agitated", "add each as an anchor of its own."),
        ("n/v", "followed by *."),
    ],
)
def test_an_anchor_that_matches_nobody_is_told_what_would(typed, remedy):
    assert advise(INDEX, definition_of(), Anchor.typed(typed)).message.endswith(remedy)


def lab(patient, code, value, unit=""):
    return {"patient_id": patient, "source": "lab", "code": code, "value": value, "unit": unit}


AMBIGUOUS = index_of(
    records_of(
        {"1": "Known AIDS.", "2": "Wears hearing aids.", "3": "UTI.", "4": "Well."},
        events=[
            *(lab("1", "creatinine", "3.1", "mg/dL"), lab("2", "creatinine", "80", "umol/L")),
            *(lab("1", "albumin", "3.5", "g/dL"), lab("2", "albumin", "25", "g/L")),
            *(lab("1", "temp", "39", "Cel"), lab("2", "temp", "98", "[degF]")),
            *(lab("1", "flu", "Detected"), lab("2", "flu", "Not detected")),
        ],
    )
)


@pytest.mark.parametrize(
    ("typed", "choices"),
    [
        ("AIDS", ("AIDS {capitals}", "aids")),
        ("!lab:albumin>3", ("!lab:albumin>3 g/dL", "!lab:albumin>3 g/L")),
        ("known & lab:flu", ("known & lab:flu=positive", "known & lab:flu=*")),
    ],
)
def test_an_anchor_that_can_be_meant_in_two_ways_is_asked_about_once(typed, choices):
    advice = advise(AMBIGUOUS, definition_of(), Anchor.typed(typed))
    assert (advice.is_question, advice.alternatives) == (True, choices)
    assert not any(advise(AMBIGUOUS, definition_of(), Anchor.typed(choice)) for choice in choices)


def test_what_is_clear_is_not_asked_about_and_what_is_missing_is_named():
    assert not any(advise(AMBIGUOUS, definition_of(), Anchor(text)) for text in ("UTI", "lab:temp>38"))
    for text, remedy in [("lab:flu=high", "are: negative, positive."), ("lab:creatinine>2 kPa", "80 to 80 umol/L.")]:
        assert advise(AMBIGUOUS, definition_of(), Anchor(text)).message.endswith(remedy)


def test_a_range_without_a_unit_is_refused_where_the_units_do_not_convert():
    advice = advise(AMBIGUOUS, definition_of(), Anchor.typed("known & lab:creatinine>2"))
    assert not advice.is_question
    assert advice.alternatives == ("known & lab:creatinine>2 mg/dL", "known & lab:creatinine>2 umol/L")
    with pytest.raises(UserError, match="needs a unit"):
        check_units(AMBIGUOUS, definition_of("known", "!lab:creatinine>2"))
    check_units(AMBIGUOUS, definition_of("lab:creatinine>2 mg/dL", "lab:albumin>3", "lab:temp>38"))


def test_a_test_that_everyone_had_offers_only_the_results_that_tell_them_apart():
    index = index_of(records_of(events=[lab("1", "flu", "Detected"), lab("2", "flu", "Not detected")]))
    advice = advise(index, definition_of(), Anchor("lab:flu"))
    assert (advice.is_question, advice.alternatives) == (False, ("lab:flu=positive", "lab:flu=negative"))
