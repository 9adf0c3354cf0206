import pytest

from anchorlab.core.anchors.definition import Sources, Window
from anchorlab.core.anchors.scope import time_zero
from anchorlab.core.features.as_of import index_as_of
from tests.support.building import anchored_ids, index_of, records_of


def at(patient, when, **columns):
    return {"patient_id": patient, "time": f"2024-03-{when}", "whole_day": " " not in when, **columns}


def notes_after_surgery(surgery, *times):
    """Each patient is named after the time of their note."""
    notes = [at(when, when, text="Confused.") for when in times]
    return index_of(records_of(notes, patients=[{"patient_id": when, "surgery": surgery} for when in times]))


@pytest.mark.parametrize(
    ("start", "end", "days"),
    [(0, 72, "05 06 08"), (0, 1, "05"), (12, 24, "06"), (-24, 0, "04 05"), (None, 0, "04"), (None, 1, "04 05")],
)
def test_a_date_is_in_a_window_that_its_day_touches(start, end, days):
    index = notes_after_surgery("2024-03-05T14:00", "04", "05", "06", "08", "09")
    assert anchored_ids(index, "confused", window=Window("surgery", start, end)) == set(days.split())


def test_a_time_zero_without_a_time_is_its_whole_day():
    index = notes_after_surgery("2024-03-05", "04 23:00", "05 00:30", "06 22:00", "07 00:30", "06", "07")
    assert anchored_ids(index, "confused", window=Window("surgery", 0, 24)) == {"05 00:30", "06 22:00", "06"}
    assert anchored_ids(index, "confused", window=Window("surgery", None, 0)) == {"04 23:00"}


@pytest.mark.parametrize("zero", ["", "icd10:*"])
def test_a_date_sets_no_time_zero_ahead_of_its_day_and_is_seen_when_the_day_ends(zero):
    notes = [at("a", "01 09:00", text="Cough."), at("b", "02 09:00", text="Cough.")]
    index = index_of(records_of(notes, [at(patient, "01", source="icd10", code="A41.9") for patient in "ab"]))
    assert list(map(str, time_zero(index, zero))) == ["2024-03-01T09:00:00", "2024-03-01T00:00:00"]
    for hours, coded, coughing in [(6, "", "a"), (15, "a", "a"), (24, "ab", "a"), (33, "ab", "ab")]:
        live = index_as_of(index, Sources(as_of=Window(zero, None, hours)))
        assert (anchored_ids(live, "icd10:A41"), anchored_ids(live, "cough")) == (set(coded), set(coughing))
