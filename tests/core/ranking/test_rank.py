import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchorlab.core.anchors.anchoring import anchor_patients
from anchorlab.core.anchors.definition import Anchor, Certainty, Scope, Sources
from anchorlab.core.models.linear import SUREST, read_index
from anchorlab.core.models.training_set import make_training_set
from anchorlab.core.ranking.order import tiers_of
from tests.support.building import index_of, records_of
from tests.support.learning_cohorts import coded, fits, group, learn, story

METHODS = ["default", *(pytest.param(name, marks=pytest.mark.slow) for name in ("published", "ridge"))]


def test_patients_written_another_way_come_straight_after_the_anchored():
    learned = learn(fits(), "seizure")
    assert {patient[:5] for patient in learned.order[:45]} == {"ancho"}
    assert {patient[:5] for patient in learned.order[45:75]} == {"short"}
    assert learned.ranking.score[learned.rows("short")].min() > 4 * learned.ranking.score[learned.rows("well")].max()


def test_a_word_that_only_stands_where_the_anchor_does_is_no_sign():
    notes = group("anchored", 12, "Patient is confused today.", "Pulled out line.")
    notes |= group("missed", 6, "Pulled out line.") | group("calm", 120, "Patient is calm today.")
    assert {patient[:6] for patient in learn(notes, "confused").order[12:18]} == {"missed"}


@pytest.mark.parametrize("method", METHODS)
def test_the_anchored_score_1_and_are_ranked_by_the_rest_of_their_record(method):
    bare = story(0, "Seizure.", "Had a cough since Monday.", "Ate lunch in the garden with the family.")
    learned = learn(fits() | {"bare": bare}, "seizure", method=method)
    assert learned.order[45] == "bare"
    assert (learned.ranking.score[learned.anchoring.anchored] == 1).all()


def test_only_an_anchor_gives_a_1():
    learned = learn(fits(), "seizure", answers={"sz": "yes"}, yes={f"short{number:03}" for number in range(20)})
    assert 0.8 < learned.ranking.score[~learned.anchoring.anchored].max() <= SUREST


def test_an_anchor_with_no_other_wording_selects_only_its_own_patients():
    notes = dict.fromkeys("abcdefghijk", "Confused.") | {f"other{number}": "Hernia repair." for number in range(30)}
    assert learn(notes, "confused").selected == set("abcdefghijk")


@pytest.mark.parametrize("seed", range(5))
def test_a_small_cohort_of_noise_gives_low_scores_and_says_why(seed):
    dice = random.Random(seed)
    noise = [f"w{number}x" for number in range(200)]
    notes = {f"p{row:03}": " ".join(dice.sample(noise, 20)) + ". Seizure." * (row < 17) for row in range(100)}
    learned = learn(notes, "seizure")
    assert len(learned.selected) == 17
    assert "only 17 patients" in learned.ranking.caution


def test_an_anchor_is_trusted_less_in_a_note_type_where_it_is_seldom_written():
    notes = [{"patient_id": patient, "note_type": "findings", "text": text} for patient, text in fits().items()]
    notes += [{"patient_id": f"well{n:03}", "note_type": "indication", "text": "Seizure."} for n in range(6)]
    notes += [{"patient_id": f"well{n:03}", "note_type": "findings", "text": "Seizure."} for n in range(6, 12)]
    learned = learn(index_of(records_of(notes)), "seizure")
    assert learned.strength("well")[:6].max() < learned.strength("well")[6:12].min()


def test_a_doubted_mention_ranks_high_as_a_near_miss_but_is_not_selected():
    learned = learn(fits() | group("doubted", 6, "Possible seizure."), "seizure")
    assert learned.strength("doubted").min() > 3 * learned.strength("well").max()
    assert not [patient for patient in learned.selected if patient.startswith("doubted")]
    first = learned.evidence(learned.rows("doubted")[0])[0]
    assert (first.text, first.near_miss) == ("seizure", True)


def test_a_near_miss_is_not_selected_for_its_mentions():
    notes = (
        group("anchored", 30, "Back pain. Back pain.", signs=2) | group("once", 30, "Back pain.") | group("well", 400)
    )
    learned = learn(notes, Anchor("back pain", certainty=Certainty(2)))
    assert {patient[:4] for patient in learned.selected} == {"anch"}


@pytest.mark.parametrize("method", METHODS)
def test_a_near_miss_ranks_as_one(method):
    notes = group("anchored", 30, *(f"Seizure at {hour}." for hour in (1, 2, 3)), signs=2) | group("well", 200)
    notes |= {"twice": story(0, "Seizure. Seizure."), "once": story(0, "Seizure."), "never": story(0)}
    learned = learn(notes, Anchor("seizure", certainty=Certainty(3)), method=method)
    assert learned.order[30:32] == ["twice", "once"]
    assert learned.evidence(learned.rows("twice")[0])[0].text == "seizure"


def test_the_order_of_anchors_and_of_records_does_not_matter():
    first = learn(fits(), "seizure", "jerking", "!bruise").ranking
    second = learn(dict(reversed(fits().items())), "!bruise", "jerking", "seizure").ranking
    assert (first.strength == second.strength).all()
    assert (first.order == second.order).all()


def test_the_stays_of_one_person_share_a_fold_and_every_fold_has_positives():
    notes = [
        {"patient_id": patient, "visit_id": str(stay), "text": text}
        for patient, text in (group("a", 7, "Seizure.", signs=2) | group("w", 40)).items()
        for stay in range(3)
    ]
    it = learn(index_of(records_of(notes), "stay"), "seizure")
    training_set = make_training_set(
        it.index, it.vocabulary, it.features, it.definition, it.anchoring, np.zeros(it.index.size, np.int8)
    )
    folds = training_set.folds(np.arange(it.index.size), 5)
    assert (folds.reshape(-1, 3) == folds[::3, None]).all()
    assert set(folds[training_set.positive]) == set(range(5))


@pytest.mark.parametrize(
    ("anchors", "anchored", "words"),
    [
        ((), 0, "no anchor"),
        (("unheard",), 0, "No patient is anchored"),
        (("unique",), 1, "Only 1 patient is"),
        (("unique", "single"), 2, "Only 2 patients are"),
        (("seen",), 20, "Every patient is anchored"),
        (("most",), 19, "Nearly every"),
    ],
)
def test_it_says_why_nothing_can_be_learned(anchors, anchored, words):
    notes = group("p", 18, "Seen. Most.") | {"y": "Seen. Most. Unique.", "z": "Seen. Single."}
    learned = learn(notes, *anchors)
    assert words in learned.ranking.reason
    assert learned.ranking.model is None
    assert learned.ranking.score[learned.ranking.order].tolist()[:anchored] == [1] * anchored
    assert np.isnan(learned.ranking.score).sum() == 20 - anchored
    assert learned.evidence(0) == []


def test_codes_alone_are_enough():
    cases, others = [f"case{n:02}" for n in range(20)], [f"other{n:02}" for n in range(60)]
    events = coded(cases[:12], "icd10", "F05") + coded(cases, "drug", "haloperidol") + coded(others, "drug", "aspirin")
    assert sorted(learn(index_of(records_of(events=events)), "icd10:F05").order[:20]) == cases


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_scope_teaches_nothing(method):
    learned = learn(fits(), "seizure", learn_from=Sources(Scope(note_types=("absent",))), method=method)
    assert "sets the anchored ones apart" in learned.ranking.reason


def test_a_long_record_does_not_win_by_its_length():
    long = {f"long{n}": " ".join(story(f"{n} {day}") for day in range(40)) + " Referred for EEG." for n in range(10)}
    learned = learn(fits() | long, "seizure")
    assert learned.strength("long").max() < learned.strength("short").min()


def test_a_denial_that_the_anchored_lack_lowers_a_score():
    notes = fits() | group("tested", 200, "No tremor.")
    learned = learn(
        notes | {"denies": story(0, "Given diazepam. No tremor."), "silent": story(0, "Given diazepam. No qq.")},
        "seizure",
    )
    assert learned.strength("denies") < learned.strength("silent")
    assert [
        (e.text, e.negated) for e in learned.evidence(learned.rows("denies")[0]) if e.contribution < 0 and e.negated
    ] == [("tremor", True)]


@pytest.mark.parametrize("method", ["default", "published"])
def test_resampling_the_anchored_changes_the_weights_but_not_the_finding(method):
    plain, resampled = (learn(fits(), "seizure", method=method, resample_anchored=flag) for flag in (False, True))
    assert plain.ranking.model.weights() != resampled.ranking.model.weights()
    assert np.median(resampled.strength("short")) > resampled.strength("well").max()


def test_as_published_reads_words_whatever_their_context_and_drops_stop_words():
    notes = fits() | {"says": story(0, "Diazepam."), "denies": story(0, "No diazepam.")}
    learned = learn(notes, "seizure", method="ridge")
    assert learned.strength("says") == learned.strength("denies")
    assert "diazepam" in learned.terms
    assert not {"the", "a", "lasting minutes"} & learned.terms


WORDS = ["seizure", "sz", "no", "eeg", "fever", "had", "a", "mother", "fit", "calm", "38.5", ".", ",", "发烧"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join)


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(TEXTS, st.sampled_from(["F05", "F05.1", "I10"]), st.sampled_from([0, 0, 0, 1, -1])),
        min_size=5,
        max_size=30,
    ),
    st.lists(st.sampled_from(["seizure", "had a", "f*", "icd10:F05.1", "!calm", "eeg & sz"]), max_size=3, unique=True),
    st.sampled_from(["default", "default", "default", "published"]),
    st.booleans(),
)
def test_any_small_cohort_is_ranked_in_full_and_scored_alike_by_its_model(patients, anchors, method, resample):
    ids = [f"p{row:02}" for row in range(len(patients))]
    texts, codes, labels = zip(*patients, strict=True)
    events = [
        {"patient_id": patient, "source": "icd10", "code": code} for patient, code in zip(ids, codes, strict=True)
    ]
    index = index_of(records_of(dict(zip(ids, texts, strict=True)), events))
    yes, no = ({patient for patient, own in zip(ids, labels, strict=True) if own == label} for label in (1, -1))
    learned = learn(index, *anchors, yes=yes, no=no, method=method, resample_anchored=resample)
    ranking, labels = learned.ranking, np.array(labels)

    assert sorted(ranking.order) == list(range(len(ids)))
    status = tiers_of(learned.anchoring, labels)
    assert (np.diff(status[ranking.order]) >= 0).all()
    assert (ranking.reason is None) == (ranking.model is not None)
    for offer in (*learned.suggestions.similar, *learned.suggestions.weights):
        after = anchor_patients(index, learned.definition.with_anchor(Anchor(offer.anchor))).anchored
        assert offer.new_patients == after.sum() - learned.anchoring.anchored.sum()
    if ranking.model:
        assert ((ranking.score >= 0) & (ranking.score <= 1)).all()
        assert read_index(ranking.model, index, learned.definition).score(learned.anchoring) == pytest.approx(
            ranking.score, abs=1e-9
        )


def test_chinese_terms_are_named_as_they_are_written_and_scored_alike_by_the_model():
    dice = random.Random(0)

    def notes(name, count, text):
        routine = ("".join(chr(0x5000 + dice.randrange(300)) for _ in range(30)) for _ in range(count))
        return {f"{name}{number:03}": f"{text}。{rest}。" for number, rest in enumerate(routine)}

    learned = learn(notes("a", 30, "癫痫。抽搐") | notes("b", 10, "抽搐") | notes("c", 300, "咳嗽"), "癫痫")
    assert "抽搐" in learned.vocabulary.names and "抽 搐" in learned.vocabulary.texts
    assert "抽搐" in learned.terms and not any(" " in name for name in learned.vocabulary.names)
    scores = read_index(learned.ranking.model, learned.index, learned.definition).score(learned.anchoring)
    assert scores == pytest.approx(learned.ranking.score, abs=1e-9)
