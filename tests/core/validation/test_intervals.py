import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, cohen_kappa_score, precision_score, recall_score

from anchorlab.core.errors import UserError
from anchorlab.core.validation.agreement import cohens_kappa
from anchorlab.core.validation.bootstrap import bootstrap
from anchorlab.core.validation.curves import top_for
from anchorlab.core.validation.intervals import (
    estimate,
    estimate_anchors,
    estimate_proportions,
)
from anchorlab.core.validation.metrics import Estimate
from anchorlab.core.validation.planning import planned_widths
from anchorlab.core.validation.reportable import plot_points
from anchorlab.core.validation.sampling import Answers, count_strata, draw, stratify


def population(size, scale, floor=0.0):
    """Each patient's chance of being a case and whether they are one, in rank order."""
    chance = 0.9 * np.exp(-((np.arange(size) / scale) ** 2)) + floor
    return chance, np.random.default_rng(1).random(size) < chance


def answers_of(stratum, case, size, seed=0):
    drawn = draw(stratum, size, np.random.default_rng(seed))
    return Answers(count_strata(stratum), stratum[drawn], drawn + 1, case[drawn])


def truth_of(case, selected, score):
    return {
        "ppv": precision_score(case, selected),
        "sensitivity": recall_score(case, selected),
        "specificity": recall_score(~case, ~selected),
        "npv": precision_score(~case, ~selected),
        "prevalence": case.mean(),
        "auc_pr": average_precision_score(case, score),
    }


def test_reading_everyone_gives_the_truth_and_no_doubt():
    place, (_, case) = np.arange(300), population(300, 60, 0.05)
    anchored = place < 50  # more than are selected
    answers = answers_of(stratify(anchored, top=40), case, 1000)
    for found, truth in (
        (estimate(answers), truth_of(case, place < 40, -place)),
        (estimate_anchors(answers), truth_of(case, anchored, anchored)),
    ):
        for name, value in truth.items():
            assert list(vars(found[name]).values()) == pytest.approx([value] * 3), name


def test_each_verdict_is_weighted_by_its_stratum():
    stratum, case = np.repeat([0, 1, 6], 10), np.tile(np.arange(10), 3) < np.repeat([9, 5, 1], 10)
    found = estimate(Answers(np.array([100, 50, 0, 0, 0, 0, 850]), stratum, np.arange(1, 31), case))
    hit, missed = 90 + 25, 85
    assert found["ppv"].estimate == pytest.approx(hit / 150)
    assert found["sensitivity"].estimate == pytest.approx(hit / (hit + missed))
    assert found["specificity"].estimate == pytest.approx(765 / 800)
    assert found["npv"].estimate == pytest.approx(0.9)
    assert found["prevalence"].estimate == pytest.approx(0.2)


def test_intervals_hold_for_a_rare_phenotype_whose_missed_cases_are_seldom_sampled():
    place, (_, case) = np.arange(20_000), population(20_000, 200, 0.003)
    stratum, truth = stratify(place < 100, top=150), truth_of(case, place < 150, -place)
    found = [estimate_proportions(answers_of(stratum, case, 200, seed)) for seed in range(150)]
    for name in found[0]:
        assert np.mean([each[name].low <= truth[name] <= each[name].high for each in found]) >= 0.92, name


def test_the_interval_of_auc_pr_holds_for_a_weak_ranking():
    place, case = np.arange(2000), np.random.default_rng(1).random(2000) < np.repeat([0.25, 0.03], [500, 1500])
    stratum, truth = stratify(place < 350, top=500), average_precision_score(case, -place)
    found = [estimate(answers_of(stratum, case, 100, seed))["auc_pr"] for seed in range(100)]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.95


def test_a_band_without_a_case_proves_no_perfect_sensitivity():
    place = np.arange(20_000)
    found = estimate(answers_of(stratify(place < 100, top=150), place < 150, 200))
    assert found["sensitivity"].estimate == 1
    assert found["sensitivity"].low < 0.5
    assert found["npv"].low < 1
    assert found["auc_pr"].low < 0.6


def test_what_the_verdicts_cannot_give_is_left_empty():
    place = np.arange(1000)
    answers = answers_of(stratify(place < 50, top=100), place < 0, 100)
    found = estimate(answers)
    assert found["sensitivity"] == found["auc_pr"] == Estimate()
    assert found["prevalence"].estimate == found["prevalence"].low == 0 < found["prevalence"].high

    found = estimate(answers.among(answers.stratum != 6, answers.sizes))
    assert found["ppv"].estimate == 0
    assert found["prevalence"] == found["npv"] == found["specificity"] == Estimate()
    assert set(estimate(answers.among(answers.stratum < 0, answers.sizes)).values()) == {Estimate()}
    assert estimate(answers_of(stratify(place < 50, top=1000), place < 80, 100))["npv"] == Estimate()


def test_the_planned_widths_are_those_that_a_sample_gets_if_scores_are_chances():
    chance, case = population(5000, 600, 0.01)
    stratum = stratify(np.arange(5000) < 200, top=400)
    found = [estimate_proportions(answers_of(stratum, case, 300, seed)) for seed in range(15)]
    for name, width in planned_widths(stratum, chance, 300).items():
        assert width == pytest.approx(np.median([each[name].high - each[name].low for each in found]), rel=0.25)


def test_bootstrap_intervals_match_those_of_resampling_patient_by_patient():
    place, (_, case) = np.arange(400), population(400, 80, 0.05)
    found, random = bootstrap(case, place < 70, ranked=True), np.random.default_rng(0)
    resampled = []
    for _ in range(1000):
        own = np.sort(random.choice(place, 400))
        hits = np.flatnonzero(case[own]) + 1
        resampled.append([case[own][own < 70].mean(), np.mean(np.arange(1, len(hits) + 1) / hits)])
    for name, ends in zip(("ppv", "auc_pr"), np.quantile(resampled, [0.025, 0.975], axis=0).T, strict=True):
        assert [found[name].low, found[name].high] == pytest.approx(ends, abs=0.02)
    assert {name: each.estimate for name, each in found.items()} == pytest.approx(truth_of(case, place < 70, -place))
    rule = place % 3 == 0
    assert bootstrap(case, rule, ranked=False)["auc_pr"].estimate == pytest.approx(average_precision_score(case, rule))


def test_ten_in_ten_is_no_certainty():
    place = np.arange(100)
    assert bootstrap(place < 20, place < 10, ranked=True)["ppv"] == Estimate(1, pytest.approx(0.6915, abs=1e-4), 1)


@given(st.lists(st.tuples(*[st.sampled_from(["yes", "no", "unsure"])] * 2), max_size=30))
def test_kappa_is_that_of_scikit_learn(pairs):
    readings = [{"ada": one, "bo": other} for one, other in pairs]
    if len({verdict for pair in pairs for verdict in pair}) < 2:
        assert cohens_kappa(readings) is None
    else:
        assert cohens_kappa(readings) == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


def test_a_cutoff_is_found_for_a_wanted_sensitivity_or_precision():
    place = np.arange(200)
    case = (place < 20) | (place < 60) & (place % 2 == 1)
    answers = answers_of(stratify(place < 10, top=30), case, 200)
    assert top_for(answers, "sensitivity", 0.75) == 40
    assert top_for(answers, "precision", 0.7) == 50
    with pytest.raises(UserError, match="the best is 50%"):
        top_for(answers_of(stratify(place < 10, top=30), place % 2 == 1, 200), "precision", 0.9)
    with pytest.raises(UserError, match="at least 10 cases"):
        top_for(answers_of(stratify(place < 10, top=30), place < 9, 200), "sensitivity", 0.9)


def test_the_best_f1_can_lie_among_the_anchored():
    place = np.arange(2000)
    stratum, case = stratify(place < 260, top=310), (place < 60) | (place % 100 == 99)
    assert top_for(answers_of(stratum, case, 2000), "f1") == 60
    assert 50 <= top_for(answers_of(stratum, case, 400), "f1") <= 60


def test_calibrated_scores_lie_on_the_diagonal():
    chance, case = population(20_000, 5000)
    answers = answers_of(stratify(np.arange(20_000) < 1000, top=3000), case, 5000)
    score, share = np.transpose(plot_points(answers, chance[answers.rank - 1], 11)[1])
    assert share == pytest.approx(score, abs=0.06)
    assert np.ptp(score) > 0.8


@pytest.mark.parametrize("ranked", [True, False])
def test_five_like_stays_of_each_person_are_worth_no_more_than_one(ranked):
    place = np.arange(100)
    case, selected = (place % 4 > 0) & (place < 60), place < 40
    once = bootstrap(case, selected, ranked)
    repeated = bootstrap(case.repeat(5), selected.repeat(5), ranked, person=place.repeat(5))
    for name in ("ppv", "sensitivity"):
        assert (repeated[name].low, repeated[name].high) == pytest.approx((once[name].low, once[name].high), abs=0.03)
    assert bootstrap((place < 50).repeat(5), (place < 10).repeat(5), ranked, place.repeat(5))["ppv"].low < 0.7
