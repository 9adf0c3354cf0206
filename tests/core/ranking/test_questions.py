import pytest

from tests.support.learning_cohorts import fits, learn


def subjects(learned, kind):
    return [
        question.term if kind == "term" else question.row
        for question in learned.ranking.questions
        if question.kind == kind
    ]


def test_a_likely_wording_with_many_patients_is_asked_about_before_any_patient():
    question = learn(fits(), "seizure").ranking.questions[0]
    assert (question.kind, question.patients) == ("term", 30)
    assert "sz" in question.term or "lasting" in question.term or "minutes" in question.term


@pytest.mark.parametrize("answer", ["unsure", "no"])
def test_nothing_is_asked_twice_and_a_vetoed_patient_never(answer):
    before = learn(fits(), "seizure", "!bruise")
    terms, rows = [subjects(before, "term")[0]], subjects(before, "patient")[:4]
    ids = [before.index.patient_ids[row] for row in rows]
    answers = dict.fromkeys(terms, answer)
    after = learn(fits(), "seizure", "!bruise", answers=answers, yes=ids[:2], no=ids[2:])
    assert not set(terms) & set(subjects(after, "term"))
    assert not set(rows) & set(subjects(after, "patient"))
    assert len(set(subjects(after, "patient"))) == len(subjects(after, "patient"))
    assert not after.anchoring.vetoed[subjects(after, "patient")].any()


def test_anchored_patients_are_among_the_questions():
    learned = learn(fits(), "seizure")
    assert learned.anchoring.anchored[subjects(learned, "patient")].any()


def test_a_run_of_noes_leaves_fewer_missing_and_ends_in_advice_to_stop():
    before = learn(fits(), "seizure", answers={"sz": "yes"})
    reviewed = set(before.order[:60])
    after = learn(fits(), "seizure", answers={"sz": "yes"}, yes=reviewed, no=set(before.order[75:135]))
    assert (before.ranking.outlook.settled, after.ranking.outlook.settled) == (False, True)
    assert after.ranking.outlook.missing < before.ranking.outlook.missing


def test_an_anchor_that_matches_nobody_still_has_questions_about_terms():
    learned = learn(fits(), "seizures")
    assert learned.ranking.model is None
    assert subjects(learned, "term")[0] == "seizure"


def test_a_no_to_an_unrelated_word_leaves_the_other_wordings_as_they_were():
    before, after = learn(fits(), "seizure"), learn(fits(), "seizure", answers={"cough": "no"})
    assert after.strength("short") == pytest.approx(before.strength("short"), abs=0.01)
