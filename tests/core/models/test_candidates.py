import pytest

from anchorlab.core.anchors.definition import Scope, Sources
from tests.support.building import index_of, records_of
from tests.support.learning_cohorts import fits, group, learn, story


def test_another_form_of_a_confirmed_term_is_found_wherever_it_is_written():
    notes = (
        fits()
        | group("noun", 30, "Had a convulsion lasting minutes.", signs=1)
        | group("plural", 15, "Mother describes convulsions overnight.", signs=1)
        | group("other", 15, "Mother describes hiccups overnight.", signs=1)
    )
    learned = learn(notes, "seizure", answers={"convulsion": "yes"})
    weights = {name: weight for view, name, weight in learned.ranking.model.weights() if view == "word"}
    assert weights["convulsions"] > weights.get("hiccups", 0) + 0.5
    assert learned.strength("plural").mean() > learned.strength("other").mean()


def test_a_form_that_too_few_have_within_the_scope_stays_out_of_the_model():
    seen = fits() | group("noun", 30, "Had a convulsion lasting minutes.", signs=1)
    seen |= group("few", 2, "Mother describes convulsions overnight.", signs=1)
    unseen = group("many", 15, "Mother describes convulsions overnight.", signs=1)
    kinds = {"nursing": seen, "letter": unseen}
    notes = [{"patient_id": who, "note_type": kind, "text": kinds[kind][who]} for kind in kinds for who in kinds[kind]]
    index = index_of(records_of(notes))
    assert "convulsions" in learn(index, "seizure").terms
    terms = learn(index, "seizure", learn_from=Sources(Scope(("nursing",)))).terms
    assert "convulsion" in terms and "convulsions" not in terms


def test_the_words_of_a_phrase_count_in_another_order():
    notes = group("anchored", 40, "Has back pain today.", signs=2) | group("well", 600)
    for number, between in enumerate(["in the", "in her lower", "across the", "low in"] * 3):
        notes[f"turned{number}"] = story(number, f"Has pain {between} back.", signs=1)
    notes |= group("apart", 40, "Came back. Has pain.")
    learned = learn(notes, "back pain")
    assert learned.evidence(learned.rows("turned")[0])[0].text == "back NEAR pain"
    assert learned.strength("turned").min() > learned.strength("apart").max()


@pytest.mark.parametrize(
    ("anchor", "opposite"),
    [("smoker", "nonsmoker"), ("tachycardia", "bradycardia"), ("hypotension", "hypertension"), ("febrile", "afebrile")],
)
def test_an_opposite_is_neither_suggested_nor_selected(anchor, opposite):
    notes = group("anchored", 40, f"Noted {anchor} today.", signs=2) | group("well", 500)
    learned = learn(notes | group("opposite", 40, f"Noted {opposite} today."), anchor)
    assert not [offer for offer in learned.suggestions.similar if opposite in offer.anchor]
    assert not [name for name in learned.terms if opposite in name]
    assert not [patient for patient in learned.selected if patient.startswith("opposite")]


def test_an_anchor_hides_its_spelling_with_accents_too():
    notes = group("accented", 30, "Neumonía.", signs=2) | group("well", 200)
    learned = learn(notes, "neumonia")
    assert learned.anchoring.anchored.sum() == 30
    assert "neumonía" not in learned.terms
