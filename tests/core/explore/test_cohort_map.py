import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from anchorlab.core.anchors.definition import Scope, Window
from anchorlab.core.errors import UserError
from anchorlab.core.explore import cohort_map, counting
from anchorlab.core.explore.cluster_words import top_terms
from anchorlab.core.explore.cohort_map import MapSettings, make_map
from anchorlab.core.explore.counting import count_words
from anchorlab.core.explore.embedding import named_scope
from anchorlab.core.explore.placement import inside_outline, place
from anchorlab.core.features.vocabulary import build_vocabulary
from tests.support.building import index_of, records_of
from tests.support.topics import TOPICS, topic_notes, topic_of


def mapped(notes, *note_types, basis="notes", events=()):
    index = index_of(records_of(notes, events=events) if events else records_of(notes))
    settings = MapSettings.chosen(Scope(note_types), basis)
    vocabulary, everyone = build_vocabulary(index), np.ones(index.size, bool)
    made = make_map(index, vocabulary, settings, everyone)
    return index, made, place(index, vocabulary, settings, made.projection, made.sample, everyone)


def words_of(index, scope):
    counts = count_words(index, scope).toarray()
    return [{index.stream.vocabulary[word]: row[word] for word in np.flatnonzero(row)} for row in counts]


def test_groups_planted_in_text_are_found_in_the_sample_and_beyond_it(monkeypatch):
    monkeypatch.setattr(cohort_map, "SAMPLE_SIZE", 750)
    index, made, placement = mapped(topic_notes(well=500, wound=300, chest=160, mind=40) | {"silent": "1 2 3"})
    clusters, topics = made.tree.cut(made.tree.longest_lived), np.array(list(map(topic_of, index.patient_ids)))
    found = clusters[placement.leaves]
    assert placement.sampled.sum() == 750 and adjusted_rand_score(topics, found) >= 0.9
    assert np.array_equal(found == found[topics == "mind"][0], topics == "mind")
    assert np.array_equal(found == 0, topics == "silent")
    assert np.array_equal(np.isnan(placement.positions[:, 0]), topics == "silent")
    for weighing in ("typical", "distinctive"):
        terms = top_terms(placement, np.flatnonzero(clusters == found[topics == "mind"][0]), weighing, 8)
        assert {term.anchor for term in terms} == set(TOPICS["mind"].split())


def test_only_affirmed_words_within_the_scope_are_counted(monkeypatch):
    monkeypatch.setattr(counting, "_TOKENS_PER_STEP", 7)
    nursing = "1. Mind: Confused, confused at 22. Not agitated.\n2. Skin: The wound is dry."
    notes = [
        {"patient_id": "b", "note_type": "Nursing", "text": nursing},
        {"patient_id": "b", "note_type": "Doctor", "text": "Delirium."},
        {"patient_id": "c", "note_type": "Doctor", "text": "Well."},
    ]
    index = index_of(records_of(notes, patients=[{"patient_id": "a"}, {"patient_id": "d"}]))
    assert words_of(index, Scope()) == [{}, {"confused": 2, "wound": 1, "dry": 1, "delirium": 1}, {"well": 1}, {}]
    assert words_of(index, named_scope(index, ["NURSING"], ["1. Mind:"])) == [{}, {"confused": 2}, {}, {}]
    assert words_of(index, Scope(window=Window(end_hours=1))) == [{}] * 4
    with pytest.raises(UserError, match=r"No note has the section “mnid”\. The closest are “mind”"):
        named_scope(index, [], ["mnid"])


@pytest.mark.parametrize(
    ("notes", "note_types", "explanation"),
    [
        (topic_notes(well=5), [], "at least 20 patients .* only 5"),
        (topic_notes(well=30), ["radiology"], "No patient has words to compare"),
        ({f"p{number}": "Slept well, eats well." for number in range(30)}, [], "do not tell the patients apart"),
        ({f"p{number}": f"word{number}" for number in range(30)}, [], "do not tell the patients apart"),
    ],
)
def test_what_cannot_be_mapped_is_explained(notes, note_types, explanation):
    with pytest.raises(UserError, match=explanation):
        mapped(notes, *note_types)


@pytest.mark.parametrize("texts", [("cough", "wound"), ("cough sputum", "wound dressing", "slept soundly")])
def test_a_few_texts_repeated_give_a_cluster_each(texts):
    index, made, placement = mapped({f"{text}-{number}": text for text in texts for number in range(15)})
    found = made.tree.cut(made.tree.longest_lived)[placement.leaves]
    assert adjusted_rand_score(list(map(topic_of, index.patient_ids)), found) == 1
    assert np.isfinite(placement.positions).all()


def test_an_outline_can_be_concave():
    outline = np.array([(0, 0), (4, 0), (4, 4), (2, 1), (0, 4)], float)
    points = np.array([(0.5, 2), (2, 3), (3.5, 2), (5, 1), (np.nan, np.nan)])
    assert inside_outline(points, outline).tolist() == [True, False, True, False, False]
