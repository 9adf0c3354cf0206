"""A long index is packed, listed in part and read in steps. It answers as a short one does."""

import random

import numpy as np
import pytest

from anchorlab.core.anchors.definition import Definition, Sources, Window
from anchorlab.core.features.as_of import index_as_of, without_sources
from anchorlab.core.index import long_arrays, postings
from anchorlab.core.index.query import parse
from anchorlab.core.index.search import find
from anchorlab.core.text.packed_tokens import PackedTokens
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.indexing import event_partitions
from anchorlab.services.cohorts.indexing.indexes import folder_of, open_features, open_index
from anchorlab.services.cohorts.versions import stored_records
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.fits import compute_fit
from tests.services.cohorts.test_index_building import assert_same, some_records
from tests.support.building import definition_of, index_of, records_of

pytestmark = [pytest.mark.usefixtures("as_if_large"), pytest.mark.parametrize("database_url", [None], ids=["sqlite"])]
SEARCHES = ["or", "no fever", "and pulled out", "word1*", "p*", "slept well", "lab:n", "lab:k>3", "sex:F"]


@pytest.fixture
def as_if_small(monkeypatch):
    """Call it to go back to the real sizes."""

    def undo():
        for name in ("STEP", "SORTED_AT_ONCE", "HELD_BYTES"):
            monkeypatch.setattr(long_arrays, name, 10**9)
        monkeypatch.setattr(postings, "ALL_LISTED", 10**9)
        monkeypatch.setattr("anchorlab.core.text.packed_tokens.LONGEST_UNPACKED", 10**9)

    return undo


def answers(index):
    tokens, size = index.stream.tokens, len(index.stream.tokens)
    found = [find(index, parse(text)[0], row).tolist() for text in SEARCHES for row in (None, 3)]
    every = [
        np.sort(index.positions_of(np.array([token]))).tolist() for token in range(1, len(index.stream.vocabulary))
    ]
    stretches = [tokens[start : start + 37].tolist() for start in range(0, size + 20, 19)]
    return found, every, stretches, tokens[np.arange(-size, size).reshape(2, -1)].tolist(), int(tokens[7])


@pytest.mark.parametrize("unit", ["patient", "stay"])
def test_searches_matrices_and_rankings_are_those_of_a_short_index(workspace, as_if_small, unit):
    records, live = some_records(random.Random(5), 90), Sources(as_of=Window("", None, 12))
    definitions = [Definition(), Definition(window=Window("", 0, 12)), Definition(learn_from=live)]

    def outcome(name):
        cohort = import_records(workspace, name, records, unit=unit).cohort
        indexed = open_index(workspace, cohort)
        blanked = without_sources(indexed.index, ["sex"], ["Type 1", "Type 2"])
        views = [answers(index) for index in (indexed.index, blanked, index_as_of(blanked, live))]
        matrices = [open_features(workspace, cohort, definition) for definition in definitions]
        assert not list(folder_of(workspace, cohort).glob("*.long-arrays"))
        return indexed, views, matrices, compute_fit(workspace, cohort, definition_of("confused"), {}).ranking

    long, long_views, long_matrices, long_ranking = outcome("long")
    as_if_small()
    short, views, matrices, ranking = outcome("short")
    assert isinstance(long.index.stream.tokens, PackedTokens) and len(long.index.stream.tokens.rare)
    assert len(long.index.postings.listed) < len(short.index.postings.listed) == len(short.index.stream.tokens)
    assert long_views == views and views[0] != views[1] != views[2]
    assert_same(long.vocabulary, short.vocabulary)
    for pair in zip(long_matrices, matrices, strict=True):
        assert_same(*pair)
    np.testing.assert_array_equal(long_ranking.score, ranking.score)


def test_a_new_event_reads_only_its_patients_events(workspace, as_if_small, monkeypatch):
    def coded(row, value, unit):
        same = {"patient_id": f"p{row:02}", "event_id": f"e{value}", "value": str(value), "unit": unit}
        return [same | {"source": "lab", "code": "Na"}, same | {"source": "loinc", "code": "2951-2"}]

    events = [event for row in range(12) for value in (130, 140) for event in coded(row, value + row, "mmol/L")]
    import_records(workspace, "ward", records_of([], events, [{"patient_id": "p03", "sex": "F"}]))
    counts, read_events = [], event_partitions.read_events
    monkeypatch.setattr(
        event_partitions, "read_events", lambda *given: counts.append(len(given[1])) or read_events(*given)
    )
    import_records(workspace, "ward", records_of([], coded(4, 99, "mEq/L")))
    cohort = cohort_named(workspace, "ward")
    events = open_index(workspace, cohort).index.events
    assert (counts, events.units, len(events.translated)) == ([6], ["", "mEq/L", "mmol/L"], 2)
    as_if_small()
    assert_same(events, index_of(stored_records(workspace, cohort)).events)


def test_events_that_come_patient_by_patient_take_no_room_in_other_partitions(workspace, as_if_small, monkeypatch):
    as_if_small()
    monkeypatch.setattr(event_partitions, "PARTITION_EVENTS", 500)
    events = [{"patient_id": str(at // 500), "source": "lab", "code": "k", "value": str(at)} for at in range(5_000)]
    sizes = []

    def measure(*_):
        sizes.append(sum(file.stat().st_size for file in workspace.derived.rglob("events-*.arrow")))

    import_records(workspace, "ward", records_of([], events), progress=measure)
    assert 50 < max(sizes) / len(events) < 200
