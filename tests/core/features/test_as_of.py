"""A score as of a moment sees no attribute that may tell how the stay ended."""

from dataclasses import replace

import pandas as pd
import pytest

import anchorlab as library
from anchorlab.core.anchors.definition import Anchor, Scope, Sources, Window
from anchorlab.core.features.as_of import index_as_of
from anchorlab.core.scoring.trajectory import earliness_of
from anchorlab.ingest.exchange.model_file import read_model, write_model
from tests.support.building import anchored_ids, definition_of, index_of, records_of

ARRIVAL = pd.Timestamp("2030-01-02 08:00")
SIXTH_HOUR = Sources(as_of=Window(end_hours=6))


def values_seen(index, definition):
    events = index_as_of(index, definition.learn_from, definition.time_zeros).events
    return {f"{events.source_of(code)}={events.codes[code]}" for code in events.code[events.event_count :]}


def test_only_age_sex_time_zeros_and_the_ticked_attributes_are_seen():
    stays = [
        {"visit_id": "1", "age": "70", "sex": "F", "admitted": "2030-01-02", "route": "ambulance", "went": "home"},
        {"visit_id": "2", "age": "74", "sex": "F", "admitted": "2034-05-06", "dod": "2034-05-09", "went": "died"},
    ]
    notes = [{"patient_id": "a", "time": ARRIVAL, "text": "Confused."}]
    index = index_of(records_of(notes, patients=[stay | {"patient_id": "a"} for stay in stays]))
    always = {"age=70", "sex=F"}
    assert values_seen(index, definition_of(learn_from=SIXTH_HOUR)) == always
    ticked = replace(SIXTH_HOUR, known_early=("Route",), training_only=("sex",))
    assert values_seen(index, definition_of(learn_from=ticked)) == {"age=70", "route=ambulance"}
    assert len(values_seen(index, definition_of(learn_from=Sources(training_only=("sex",))))) == 8

    first_days = Anchor("confused", scope=Scope(window=Window("admitted", 0, 48)))
    timed = definition_of(first_days, learn_from=SIXTH_HOUR)
    assert values_seen(index, timed) == always | {"admitted=2030-01-02"}
    assert anchored_ids(index_as_of(index, SIXTH_HOUR, timed.time_zeros), first_days) == {"a"}


def stays(went):
    """Every third patient is drowsy on arrival, and most of those are confused two days later."""
    notes, patients = [], []
    for number in range(120):
        own, is_case = {"patient_id": f"{number:03}"}, number % 3 == 0
        later = "Confused." if is_case and number % 12 else "Walking."
        notes.append(own | {"time": ARRIVAL, "text": "Drowsy, febrile." if is_case or number % 7 == 0 else "Alert."})
        notes.append(own | {"time": ARRIVAL + pd.Timedelta(days=2), "text": later})
        patients.append(own | {"went": went or ("hospice" if is_case else "home")})
    return records_of(notes, patients=patients)


def scores(model, went=None):
    return library.score(read_model(write_model(model).encode()), stays(went)).score.tolist()


def test_where_a_patient_went_moves_no_score_unless_the_model_was_trained_to_see_it():
    early = library.train(stays(None), definition_of("confused", learn_from=SIXTH_HOUR))
    assert "drowsy" in early.model.names and "went:hospice" not in early.model.names
    assert scores(early) == scores(early, "home")

    ticked = library.train(
        stays(None), definition_of("confused", learn_from=replace(SIXTH_HOUR, known_early=("went",)))
    )
    assert scores(ticked) != pytest.approx(scores(ticked, "home"))
    as_first_released = replace(ticked, definition=early.definition, withholds_attributes=False)
    assert "withholds_attributes" not in write_model(as_first_released)
    assert scores(as_first_released) == scores(ticked)


def test_an_outcome_finds_nobody_early():
    model = library.train(stays(None), definition_of("went:hospice"))
    assert earliness_of(model, model.index_of(stays("hospice"))).by_anchors == [0, 0, 0, 0, 0, 0, 1]
