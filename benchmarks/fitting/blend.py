"""Fit what turns the judge's verdicts into patients' chances."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from anchorlab.core.arrays import Bools, Floats
from anchorlab.core.models.linear import strongest
from anchorlab.core.models.two_view.parameters import Agreement, Blend, FittedNumbers, Parameters, Trust
from benchmarks.fitting.examples import Example
from benchmarks.fitting.judge import fit_judge, term_weights

_INNER_FOLDS = 3
_SIZES = ["patients", "share_of_cohort", "beside_positives"]
_NO_TERM = -20.0
_MOST_ROWS = 150_000


def fit_numbers(examples: Sequence[Example]) -> FittedNumbers:
    """Both sets of parameters. If no example has the knowledge, the cohort's own evidence serves for both."""
    cohort_only = _fit_parameters([example for example in examples if not example.with_knowledge])
    informed = [example for example in examples if example.with_knowledge]
    conditions = {(example.records, example.condition) for example in examples}
    return FittedNumbers(
        fitted_on=f"{len(conditions)} conditions in {', '.join(sorted({records for records, _ in conditions}))}",
        with_knowledge=_fit_parameters(informed) if informed else cohort_only,
        cohort_only=cohort_only,
    )


def folds_by_condition(conditions: Sequence[str], count: int) -> list[int]:
    """A fold for each. A condition is in one fold, whatever the cohort, the sample or the anchors."""
    names = sorted(set(conditions))
    return [names.index(condition) % count for condition in conditions]


def _fit_parameters(examples: Sequence[Example]) -> Parameters:
    verdicts = _unseen_verdicts(examples)
    best = [_strongest_verdicts(example, of_terms) for example, of_terms in zip(examples, verdicts, strict=True)]
    blend = _fit_blend(examples, best)
    return Parameters(
        judge=fit_judge(examples),
        blend=blend,
        trust=_fit_trust(examples, best, blend),
        agreement=_fit_agreement(examples, verdicts),
    )


def _unseen_verdicts(examples: Sequence[Example]) -> list[Floats]:
    """Each example's verdicts from a judge that did not see its condition, as in use."""
    folds = folds_by_condition([example.condition for example in examples], _INNER_FOLDS)
    judges = [
        fit_judge([example for example, its_fold in zip(examples, folds, strict=True) if its_fold != fold])
        for fold in range(_INNER_FOLDS)
    ]
    return [judges[fold].log_odds(example.signals) for example, fold in zip(examples, folds, strict=True)]


def _strongest_verdicts(example: Example, verdicts: Floats) -> Floats:
    holders = example.patients.holders
    # A rejected term has no weight, and is the one candidate all of whose patients have a rejected term.
    weights = np.exp(verdicts) * (example.signals["rejected_spelling"].to_numpy() < 0.999)
    return np.append(verdicts, _NO_TERM)[strongest(holders.row, holders.col, weights, holders.shape[0])]


def _columns(example: Example, best: Floats) -> Floats:
    """What the blend knows of each patient."""
    of_task = np.tile([np.log(example.share_positive), example.separation], (len(best), 1))
    return np.column_stack([best, example.patients.record, of_task])


def _log_odds(numbers: Sequence[float], columns: Floats) -> Floats:
    term_slope, term_intercept, share_slope, share_intercept, record_slope, separation_slope = numbers
    best, record, log_share, separation = columns.T
    no_term = share_slope * log_share + share_intercept
    by_record = record_slope * record + separation_slope * separation
    return np.logaddexp(term_slope * best + term_intercept, no_term) + by_record


def _blended(blend: Blend, example: Example, best: Floats) -> Floats:
    return _log_odds([*blend.term, *blend.no_term, blend.record, blend.separation], _columns(example, best))


def _by_patient(
    examples: Sequence[Example], among: Sequence[Bools], columns: Sequence[Floats]
) -> tuple[Floats, Bools, Floats]:
    """The chosen patients of all the examples: their columns, whether they are cases, and their weights.

    Each task counts alike however many cases it has, as it does in a mean F1.
    """
    is_case, weights = [], []
    for example, chosen in zip(examples, among, strict=True):
        patients = example.patients
        is_case.append(patients.is_case[chosen])
        weights.append(patients.weight[chosen] * example.weight / max(patients.weight @ patients.is_case, 30))
    chosen_columns = [values[chosen] for values, chosen in zip(columns, among, strict=True)]
    return np.concatenate(chosen_columns), np.concatenate(is_case), np.concatenate(weights)


def _fit_blend(examples: Sequence[Example], best: Sequence[Floats]) -> Blend:
    columns = [_columns(example, verdicts) for example, verdicts in zip(examples, best, strict=True)]
    table, is_case, weights = _by_patient(examples, [~example.patients.positive for example in examples], columns)
    importance = weights * (expit(table[:, 0]) + 0.01 + is_case)
    chance = np.minimum(importance * _MOST_ROWS / importance.sum(), 1)
    kept = np.random.default_rng(0).random(len(chance)) < chance
    table, is_case, weights = table[kept], is_case[kept], weights[kept] / chance[kept]

    def loss(numbers: Floats) -> float:
        log_odds = _log_odds(numbers, table)
        return weights @ (np.logaddexp(0, log_odds) - is_case * log_odds) / (weights @ is_case)

    bounds = [(0.1, None), (None, None), (None, None), (None, None), (0.01, None), (None, 0)]
    numbers = minimize(loss, [1, -1, 0.8, -2, 0.3, -0.3], method="L-BFGS-B", bounds=bounds).x.round(3).tolist()
    confirmed = [example.patients.positive & ~example.patients.anchored for example in examples]
    table, is_case, weights = _by_patient(examples, confirmed, columns)
    rate = np.average(is_case, weights=weights) if len(weights) else 0.75
    usual_record = np.average(table[:, 1], weights=weights) if len(weights) else 0
    return Blend(
        term=numbers[:2],
        no_term=numbers[2:4],
        record=numbers[4],
        separation=numbers[5],
        confirmed=round(logit(rate) - numbers[4] * usual_record, 3),
    )


def _fit_trust(examples: Sequence[Example], best: Sequence[Floats], blend: Blend) -> Trust:
    """A logistic regression on the anchored, with each clue measured from its task's mean and each task alike."""
    tables, is_case, weights = [], [], []
    for example, verdicts in zip(examples, best, strict=True):
        if example.is_first_fit and (anchored := example.patients.anchored).any():
            clues = np.column_stack([_blended(blend, example, verdicts), example.patients.clues])[anchored]
            tables.append(clues - clues.mean(axis=0))
            is_case.append(example.patients.is_case[anchored])
            weights.append(np.full(len(clues), example.weight * 30 / max(len(clues), 30)))
    fit = LogisticRegression().fit(*map(np.concatenate, (tables, is_case, weights)))
    evidence, *clues = fit.coef_[0].round(3).tolist()
    return Trust(intercept=round(fit.intercept_[0], 3), evidence=evidence, clues=clues)


def _fit_agreement(examples: Sequence[Example], verdicts: Sequence[Floats]) -> Agreement:
    """Common terms are seldom mostly cases, whatever the verdict, so their size is given again."""
    weights = np.concatenate([term_weights(example) for example in examples])
    agreed = np.concatenate([2 * example.cases >= example.holders for example in examples])
    sizes = np.concatenate([example.signals[_SIZES].to_numpy() for example in examples])
    fit = LogisticRegression().fit(np.column_stack([np.concatenate(verdicts), sizes]), agreed, weights)
    verdict, *by_size = fit.coef_[0].round(3).tolist()
    return Agreement(
        intercept=round(fit.intercept_[0], 3), verdict=verdict, signals=dict(zip(_SIZES, by_size, strict=True))
    )
