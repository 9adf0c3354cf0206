from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import homogeneity_score

from anchorlab.core.anchors.definition import Scope
from anchorlab.core.explore import cohort_map
from anchorlab.core.explore.cohort_map import MapSettings, make_map
from anchorlab.core.explore.embedding import digests_of
from anchorlab.core.explore.placement import place
from anchorlab.core.features.vocabulary import build_vocabulary
from tests.support.building import index_of, records_of
from tests.support.topics import COMMON, TOPICS, topic_notes, topic_of


@pytest.fixture(autouse=True)
def no_layout(monkeypatch):
    monkeypatch.setattr(cohort_map, "lay_out", lambda coordinates, quickly: coordinates[:, :2])


def mapped(index, basis="notes"):
    settings = MapSettings.chosen(Scope(), basis)
    vocabulary, everyone = build_vocabulary(index), np.ones(index.size, bool)
    made = make_map(index, vocabulary, settings, everyone)
    return made, place(index, vocabulary, settings, made.projection, made.sample, made.rule, everyone)


@pytest.mark.parametrize(("seed", "basis"), [(0, "notes"), (1, "notes"), (2, "published")])
def test_a_record_has_the_same_cluster_on_the_map_and_in_any_company(monkeypatch, seed, basis):
    monkeypatch.setattr(cohort_map, "SAMPLE_SIZE", 100)
    rng = np.random.default_rng(seed)
    pieces = [*" ".join([*TOPICS.values(), COMMON]).split(), "no", "normal", ".", ",", "\n", "[", "]", "XXXX", "12"]
    pieces += ["The identity band was checked against the chart by two staff members."] * 3
    notes = {f"p{number:03}": " ".join(rng.choice(pieces, rng.integers(1, 25))) for number in range(150)}
    made, placement = mapped(index_of(records_of(notes)), basis)
    assert len(set(placement.leaves)) > 2
    assert np.array_equal(np.isnan(placement.positions[:, 0]), placement.leaves == 0)
    ids = list(notes)
    for rows in np.split(rng.permutation(len(ids)), [1, 2, 3, 4, 5, 10, 30, 80]):
        apart = index_of(records_of({ids[row]: notes[ids[row]] for row in rows}))
        assert made.rule.clusters_in(apart).tolist() == placement.leaves[np.sort(rows)].tolist()


def test_the_rule_has_no_term_or_leaf_of_fewer_than_five_people():
    texts = topic_notes(well=30, wound=30)
    stays = [{"patient_id": patient, "visit_id": "v", "text": text} for patient, text in texts.items()]
    for stay in stays[:4]:
        stay["text"] += " Kuru."
    stays += [{"patient_id": "regular", "visit_id": f"v{n}", "text": "Fugue, porphyria, coffee."} for n in range(25)]
    index = index_of(records_of(stays), unit="stay")
    made, _ = mapped(index)
    rare = set(digests_of(["kuru", "fugue", "porphyria"]))
    assert rare <= set(made.projection.digests) and not rare & set(made.rule.digests)
    own_leaves = {
        leaf
        for row, leaf in zip(made.sample.rows, made.sample.leaves, strict=True)
        if index.patient_ids[row] == "regular"
    }
    assert len(own_leaves) == 1 and not own_leaves & set(made.rule.clusters)


def test_a_map_with_no_common_term_has_no_rule_and_still_places_everyone():
    words = [first + second for first in ("cough", "wound", "night") for second in ("ab", "cd")]
    made, placement = mapped(index_of(records_of({f"{word}-{n}": word for word in words for n in range(4)})))
    assert made.rule is None and placement.leaves.all()


def test_codes_give_the_same_cluster_with_or_without_their_dots():
    codes = {"heart": ("I50.9", "I48.0"), "lung": ("J44.1", "J18.9")}
    events = [
        {"patient_id": f"{topic}-{n:02}", "source": "icd10", "code": code}
        for topic, own in codes.items()
        for n in range(20)
        for code in own
    ]
    records = records_of(events=events)
    made, placement = mapped(index := index_of(records), "codes")
    assert homogeneity_score(list(map(topic_of, index.patient_ids)), placement.leaves) == pytest.approx(1)
    mixed = records.events.code.where(np.arange(len(events)) % 3 == 0, records.events.code.str.replace(".", ""))
    elsewhere = index_of(replace(records, events=records.events.assign(code=mixed)))
    assert made.rule.clusters_in(elsewhere).tolist() == placement.leaves.tolist()
    assert made.rule.clusters_in(index_of(records_of({"uncoded": "Well."}))).tolist() == [0]
