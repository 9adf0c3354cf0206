import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, homogeneity_score

from anchorlab.core.anchors.definition import Scope, Window
from anchorlab.core.errors import UserError
from anchorlab.core.explore import cohort_map, counting
from anchorlab.core.explore.cluster_words import top_terms
from anchorlab.core.explore.cohort_map import MapSettings, lay_out, make_map
from anchorlab.core.explore.counting import count_words
from anchorlab.core.explore.embedding import named_scope
from anchorlab.core.explore.map_terms import usual_basis
from anchorlab.core.explore.placement import inside_outline, place
from anchorlab.core.features.vocabulary import build_vocabulary
from tests.support.building import anchored_ids, index_of, records_of
from tests.support.topics import TOPICS, topic_notes, topic_of


def mapped(notes, *note_types, basis="notes", events=()):
    index = index_of(records_of(notes, events))
    settings = MapSettings.chosen(Scope(note_types), basis)
    vocabulary, everyone = build_vocabulary(index), np.ones(index.size, bool)
    made = make_map(index, vocabulary, settings, everyone)
    return index, made, place(index, vocabulary, settings, made.projection, made.sample, made.rule, everyone)


def clusters_of(made, placement):
    return made.tree.cut(made.tree.longest_lived)[placement.leaves]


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


FORMS = [
    "Identity band checked against the chart by {n} staff members before transport, valuables stored in locker XXXX. "
    "Skeleton unremarkable. Pupils normal.",
    "This summary was produced by dictation software version {n} and typing errors should be sent to XXXX XXXX. "
    "Reflexes intact, [HOSPITAL].",
]


def test_a_form_makes_no_cluster_unless_the_published_method_is_asked_for():
    written = topic_notes(wound=60, chest=60)
    notes = {
        patient: " ".join(text.split()[:5]) + ". " + FORMS[n % 2].format(n=n)
        for n, (patient, text) in enumerate(written.items())
    }
    index, made, placement = mapped(notes)
    topics, forms = list(map(topic_of, index.patient_ids)), ["band" in notes[each] for each in index.patient_ids]
    assert homogeneity_score(topics, clusters_of(made, placement)) == pytest.approx(1)
    assert homogeneity_score(forms, clusters_of(made, placement)) < 0.2
    assert set(placement.typical.anchors) == {*TOPICS["wound"].split(), *TOPICS["chest"].split()}
    assert {word for term in placement.distinctive.anchors for word in term.split()} == set(placement.typical.anchors)

    _, made, placement = mapped(notes, basis="published")
    assert homogeneity_score(forms, clusters_of(made, placement)) == pytest.approx(1)
    assert "dictation" in placement.typical.anchors and "xxxx" not in placement.distinctive.anchors


def test_a_cloud_holds_phrases_and_no_filler_fragment_or_misspelling():
    rng, extras = np.random.default_rng(0), [f"extra{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
    about = {
        "deaf": ["Hearing aid", "Hard of hearing", "Says one thing", "Deaf and alone", "No cough", "Deaf"],
        "chest": ["Cough", "Sputum", "Wheeze", "Oxygen", "Crackles", "Nebuliser"],
    }
    notes = {
        f"{topic}-{n}": ". ".join(rng.permutation([*lines, *rng.choice(extras, 30)]))
        + ". Haering." * (topic == "deaf" and n < 3)
        for topic, lines in about.items()
        for n in range(60)
    }
    index, _, placement = mapped(notes)
    cloud = top_terms(placement, np.unique(placement.leaves[60:]), "distinctive")
    assert {term.label for term in cloud if "extra" not in term.label} == {
        "hearing aid",
        "hard of hearing",
        "deaf",
        "alone",
    }
    assert cloud[0].inside > 0.9 and cloud[0].outside == 0
    assert anchored_ids(index, "hard of hearing") == anchored_ids(index, cloud[0].anchor) == set(list(notes)[:60])


def test_a_cohort_without_notes_is_mapped_by_its_codes_which_go_by_their_names():
    rng = np.random.default_rng(0)
    codes = {
        "heart": [("icd10", "I50.9", "Heart failure"), ("drug", "loop_diuretic", ""), ("ndc", "111", "Loop diuretic")],
        "lung": [("icd10", "J44.1", "COPD"), ("drug", "salbutamol", ""), ("drug", "q77", "")],
    }
    common = [("lab", name, "") for name in ("sodium", "urea", "albumin", "ferritin")]
    events = [
        {"patient_id": f"{topic}-{n}", "source": source, "code": code, "description": name}
        for topic, own in codes.items()
        for n in range(30)
        for source, code, name in [*own, *(lab for lab in common if rng.random() < 0.9)]
    ]
    index, made, placement = mapped({}, basis="codes", events=events)
    assert usual_basis(index) == "codes"
    assert homogeneity_score(list(map(topic_of, index.patient_ids)), clusters_of(made, placement)) == pytest.approx(1)
    for rows, names in [(slice(30), {"heart failure", "loop diuretic"}), (slice(30, 60), {"copd", "salbutamol"})]:
        for weighing in ("typical", "distinctive"):
            cloud = top_terms(placement, np.unique(placement.leaves[rows]), weighing)
            telling = [term for term in cloud if term.inside == 1]
            assert names <= {term.label.lower() for term in telling}
            assert len({term.label.lower() for term in cloud}) == len(cloud) and "q77" not in str(cloud)
            assert all(anchored_ids(index, term.anchor) == set(index.patient_ids[rows]) for term in telling)
    with pytest.raises(UserError, match="reads no notes"):
        MapSettings(Scope(("nursing",)), basis="codes")


def test_identical_records_lie_together():
    points = np.vstack([np.random.default_rng(0).normal(size=(60, 5)), np.full((60, 5), 3)])
    positions = lay_out(points, quickly=True)
    assert 0 < positions[60:].std(axis=0).max() < 0.1 * np.ptp(positions)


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
    found = clusters_of(made, placement)
    assert adjusted_rand_score(list(map(topic_of, index.patient_ids)), found) == 1
    assert np.isfinite(placement.positions).all()


def test_an_outline_can_be_concave():
    outline = np.array([(0, 0), (4, 0), (4, 4), (2, 1), (0, 4)], float)
    points = np.array([(0.5, 2), (2, 3), (3.5, 2), (5, 1), (np.nan, np.nan)])
    assert inside_outline(points, outline).tolist() == [True, False, True, False, False]
