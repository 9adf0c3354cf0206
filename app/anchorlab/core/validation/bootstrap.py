"""Estimates from labels that were not sampled here, with bootstrap intervals."""

from dataclasses import replace

import numpy as np

from anchorlab.core.arrays import Bools, Floats, Ints, run_firsts
from anchorlab.core.validation.metrics import (
    TAILS,
    Estimate,
    Estimates,
    average_precision,
    estimate_of,
    flat_average_precision,
    fractions,
    proportions,
)

RESAMPLES = 1000


def bootstrap(case: Bools, selected: Bools, ranked: bool, person: Ints | None = None) -> Estimates:
    """Measure a list on labelled patients, who are given in rank order.

    A rule that is not `ranked`, such as the anchors alone, only says yes or no. Where stays are ranked, `person` says
    whose each is: a person's stays tend to be alike, so they are resampled together.
    """
    kind = np.where(selected, 2, 0) + case
    order = np.arange(len(kind)) if ranked else np.argsort(kind)
    kind, (people, owner) = kind[order], np.unique(order if person is None else person[order], return_inverse=True)
    # Like neighbours are resampled as one run, which is many times quicker and gives the same distribution.
    starts = run_firsts(kind)
    runs = np.diff(starts, append=len(kind)).astype(float)
    is_case, is_selected = kind[starts] % 2 == 1, kind[starts] >= 2

    def measure(mass: Floats) -> dict[str, Floats]:
        shares = proportions(mass * is_case, mass * ~is_case, is_selected)
        return shares | {"auc_pr": average_precision(mass, is_case) if ranked else flat_average_precision(shares)}

    random = np.random.default_rng(0)

    def drawn() -> Floats:
        if len(people) == len(kind):
            return random.multinomial(len(kind), runs / len(kind)).astype(float)
        times = np.bincount(random.integers(len(people), size=len(people)), minlength=len(people))
        return np.add.reduceat(times[owner], starts).astype(float)

    resampled = [measure(drawn()) for _ in range(RESAMPLES)]
    estimates = {
        name: estimate_of(value, np.array([resample[name] for resample in resampled]))
        for name, value in measure(runs).items()
    }
    shares = np.add.reduceat(1 / np.bincount(owner)[owner], starts)  # of a person, in each run
    counts = fractions(shares * is_case, shares * ~is_case, is_selected)
    return estimates | {name: _widened(estimates[name], float(whole)) for name, (_, whole) in counts.items()}


def _widened(figure: Estimate, patients: float) -> Estimate:
    """Every resample of ten in ten is ten in ten, so none and all get the exact binomial limit."""
    if figure.estimate not in (0, 1):
        return figure
    limit = TAILS[0] ** (1 / patients)
    return replace(figure, low=limit) if figure.estimate else replace(figure, high=1 - limit)
