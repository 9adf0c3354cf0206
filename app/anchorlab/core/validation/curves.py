"""Precision, sensitivity and calibration along the list, from a weighted sample."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.errors import UserError
from anchorlab.core.validation.masking import SMALLEST_SHOWN
from anchorlab.core.validation.sampling import Answers

Aim: TypeAlias = Literal["sensitivity", "precision"]

MIN_CASES_TO_AIM = 10
_CURVE_POINTS = 20
_CALIBRATION_GROUPS = 8
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Curve:
    """What a cut-off just below each answered case would give, best first."""

    rank: Ints
    sensitivity: Floats
    precision: Floats


def curve_of(answers: Answers) -> Curve:
    order = np.argsort(answers.rank)
    weights, case = answers.weights[order], answers.case[order]
    found = np.cumsum(weights[case])
    return Curve(answers.rank[order][case], found / found[-1:], found / np.cumsum(weights)[case])


def top_for(answers: Answers, aim: Aim, wanted: float) -> int:
    """The shortest list with the wanted sensitivity, or the longest with the wanted precision."""
    curve = curve_of(answers)
    if len(curve.rank) < MIN_CASES_TO_AIM or not answers.cover_all:
        raise UserError(
            f"A cut-off needs at least {MIN_CASES_TO_AIM} cases, and a yes or no from every part of the list. "
            "Finish the review of the tuning sample, or draw a larger one."
        )
    if aim == "sensitivity":
        return int(curve.rank[curve.sensitivity >= wanted - _ROUNDING][0])
    # The first few answers are no evidence of a precision, however they fall.
    ranks, precision = curve.rank[MIN_CASES_TO_AIM - 1 :], curve.precision[MIN_CASES_TO_AIM - 1 :]
    if precision.max() < wanted - _ROUNDING:
        raise UserError(
            f"No cut-off reaches a precision of {wanted:.0%}; the best is {precision.max():.0%}. Ask for less."
        )
    return int(ranks[precision >= wanted - _ROUNDING][-1])


def precision_by_sensitivity(answers: Answers) -> list[tuple[float, float]]:
    """At even steps of sensitivity, so that no point is one patient. Empty if the cases are too few to show."""
    curve = curve_of(answers)
    if len(curve.rank) < SMALLEST_SHOWN or not answers.cover_all:
        return []
    steps = np.linspace(0, 1, _CURVE_POINTS + 1)[1:]
    precision = curve.precision[np.searchsorted(curve.sensitivity, steps - _ROUNDING)]
    return list(zip(steps.tolist(), precision.tolist(), strict=True))


def calibration(answers: Answers, score: Floats) -> list[tuple[float, float]]:
    """The mean score and the share of cases, in groups of neighbouring scores that are large enough to show."""
    order = np.lexsort((answers.rank, -score))[: np.count_nonzero(~np.isnan(score))]
    groups, weights = min(_CALIBRATION_GROUPS, len(order) // (2 * SMALLEST_SHOWN)), answers.weights
    return [
        (
            float(np.average(score[own], weights=weights[own])),
            float(np.average(answers.case[own], weights=weights[own])),
        )
        for own in (np.array_split(order, groups) if groups > 1 and answers.cover_all else [])
    ]
