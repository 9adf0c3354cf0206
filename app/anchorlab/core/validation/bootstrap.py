"""Figures from labels that were not sampled by us, with bootstrap intervals."""

from dataclasses import replace

import numpy as np

from anchorlab.core.arrays import Bools, Floats, run_firsts
from anchorlab.core.validation.measures import (
    Figure,
    Figures,
    average_precision,
    figure_of,
    flat_average_precision,
    fractions,
    proportions,
)

RESAMPLES = 1000


def bootstrap(case: Bools, selected: Bools, ranked: bool) -> Figures:
    """The arrays are in rank order. A rule that is not `ranked`, such as the anchors alone, only says yes or no."""
    kind = case + 2 * selected
    kind = kind if ranked else np.sort(kind)
    # Like neighbours are resampled as one run, which is many times quicker and gives the same distribution.
    starts = run_firsts(kind)
    runs = np.diff(starts, append=len(kind))
    is_case, is_selected = kind[starts] % 2 == 1, kind[starts] >= 2

    def measure(mass: Floats) -> dict[str, Floats]:
        found = proportions(mass * is_case, mass * ~is_case, is_selected)
        return found | {"auc_pr": average_precision(mass, is_case) if ranked else flat_average_precision(found)}

    random = np.random.default_rng(0)
    resampled = [measure(random.multinomial(len(kind), runs / len(kind)).astype(float)) for _ in range(RESAMPLES)]
    figures = {
        name: figure_of(value, np.array([each[name] for each in resampled]))
        for name, value in measure(runs.astype(float)).items()
    }
    counted = fractions(1.0 * runs * is_case, 1.0 * runs * ~is_case, is_selected)
    return figures | {name: _widened(figures[name], float(whole)) for name, (_, whole) in counted.items()}


def _widened(figure: Figure, patients: float) -> Figure:
    """Every resample of ten in ten is ten in ten, so none and all get the exact binomial limit."""
    if figure.estimate not in (0, 1):
        return figure
    limit = 0.025 ** (1 / patients)
    return replace(figure, low=limit) if figure.estimate else replace(figure, high=1 - limit)
