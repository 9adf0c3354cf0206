"""The default method's fitted numbers. `python -m benchmarks.fitting` makes them from labelled cohorts."""

from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel

from anchorlab.core.arrays import Floats


class Curves(BaseModel):
    """What one signal adds to each of the judge's sums: straight lines between the knots, and level beyond them."""

    knots: list[float]
    effects: list[list[float]]  # [sum, knot]


class Judge(BaseModel):
    """Estimates the log-odds that a patient who has a term, and no anchor, is a case.

    It is an additive model with a few interactions. Each of its sums adds up one curve for every signal. The first
    counts as it is. The others count, in turn, only when they are high (several signals agree that the term is
    good) and only when they are low (several agree that it is not).
    """

    intercepts: list[float]  # [sum]
    signals: dict[str, Curves]

    def log_odds(self, signals: dict[str, Floats]) -> Floats:
        """The verdict on each term, from its signals."""
        sums = np.array(self.intercepts)[:, None] + sum(
            np.array([np.interp(signals[name], curves.knots, effect) for effect in curves.effects])
            for name, curves in self.signals.items()
        )
        return join_sums(sums)


def sides(count: int) -> Floats:
    """For each sum after the first, 1 if it counts when high and -1 if it counts when low. Shape: [sum - 1, 1]."""
    return np.resize([1.0, -1.0], (count - 1, 1))


def join_sums(sums: Floats) -> Floats:
    """The judge's log-odds from its sums. Shape of `sums`: [sum, term]."""
    side = sides(len(sums)).astype(sums.dtype)
    return np.asarray(sums[0] + (side * np.logaddexp(0, side * sums[1:])).sum(axis=0))


class Blend(BaseModel):
    """How the two views make a patient's log-odds."""

    term: tuple[float, float]  # slope and intercept, on the judge's log-odds for the patient's strongest term
    no_term: tuple[float, float]  # slope and intercept, on the logarithm of the positives' share of the cohort
    confirmed: float  # for a term that the user has confirmed
    record: float  # for each standard deviation in the record view, times its reliability
    separation: float  # below zero: the better the record view, the more an ordinary score in it speaks against a case


class Trust(BaseModel):
    """The weights of `AnchorTrust`, with its clues measured from their means among the anchored."""

    intercept: float
    evidence: float
    clues: list[float]


class Agreement(BaseModel):
    """A logistic regression for whether most of a term's unanchored patients are cases."""

    intercept: float
    verdict: float
    signals: dict[str, float]

    def log_odds(self, verdicts: Floats, signals: dict[str, Floats]) -> Floats:
        """The log-odds for each term, from the judge's verdict and a few of its signals."""
        by_signals = sum(weight * signals[name] for name, weight in self.signals.items())
        return np.asarray(self.intercept + self.verdict * verdicts + by_signals)


class Parameters(BaseModel):
    """One whole set of fitted numbers."""

    judge: Judge
    blend: Blend
    trust: Trust
    agreement: Agreement


class FittedNumbers(BaseModel):
    """The contents of parameters.json."""

    fitted_on: str
    with_knowledge: Parameters
    cohort_only: Parameters


@cache
def shipped_numbers() -> FittedNumbers:
    """The fitted numbers that ship with the package."""
    return FittedNumbers.model_validate_json(files(__package__).joinpath("parameters.json").read_bytes())
