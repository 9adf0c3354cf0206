"""Map the joined views to P(anchor), and find C from anchored patients whom the fit did not see."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.optimize import brentq
from scipy.special import expit, logit

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.learning.lesson import Lesson
from anchorlab.core.learning.record_view import Trainer
from anchorlab.core.learning.solver import fit_nonnegative

_FOLDS = 5
_ENOUGH_HELD_OUT = 100  # positives; C is only a scale, and each further fold costs a fit
_BACKGROUND = 6_000
# Whoever writes a synonym seldom writes the anchor too, so the anchor alone would give the word view a shallow slope,
# and ordinary patients scores of 0.1 to 0.7. At 12 the scores add up to about the number of true cases.
_LEAST_SLOPE = 12.0


@dataclass(frozen=True)
class Calibration:
    slope: float
    intercept: float
    c: float


def held_out_values(lesson: Lesson, trainer: Trainer) -> tuple[Ints, Floats]:
    """Some positive rows, and the value of each in a record view that was fitted without that person."""
    positive, folds = lesson.positive[trainer.rows], lesson.folds(trainer.rows, _FOLDS)
    values = np.full(len(folds), np.nan)
    for fold in np.unique(folds[positive]):
        out = folds == fold
        values[out & positive] = trainer.values(trainer.fit(trainer.counts * ~out))[out & positive]
        if np.isfinite(values).sum() >= _ENOUGH_HELD_OUT:
            break
    return trainer.rows[np.isfinite(values)], values[np.isfinite(values)]


def calibrate(lesson: Lesson, blend: Floats, held_out: Floats) -> Calibration:
    """`blend` is by row, and `held_out` is that of positives as an unseeing fit gives it."""
    others = lesson.sample(lesson.background, _BACKGROUND)
    x = np.concatenate([held_out, blend[others]])
    y = np.arange(len(x)) < len(held_out)
    # Each sampled row stands for its share of the cohort, which corrects the intercept for the subsampling.
    counts = np.where(y, lesson.positive.sum() / len(held_out), lesson.background.sum() / len(others))
    spread = x.std() or 1
    (fitted,), _ = fit_nonnegative(sp.csc_array((x - x.mean())[:, None] / spread), y, counts / counts.mean(), 0, 1)
    slope, rate = max(fitted / spread, _LEAST_SLOPE), np.average(y, weights=counts)
    bounds = logit(rate) - slope * np.array([x.max(), x.min()]) + [-1, 1]
    intercept = brentq(lambda guess: np.average(expit(slope * x + guess), weights=counts) - rate, *bounds)
    return Calibration(float(slope), intercept, float(expit(slope * held_out + intercept).mean()))
