"""Leave out or blur the figures that rest on too few patients to be published."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from anchorlab.core.arrays import Bools
from anchorlab.core.validation.masking import SMALLEST_SHOWN, is_small
from anchorlab.core.validation.measures import Figure, Figures, fractions
from anchorlab.core.validation.sampling import SELECTED, Answers, count_strata

# From this share read, a percentage times the number of patients is within three of any count under 11.
_NEARLY_ALL = 0.8


def withhold(figures: Figures, answers: Answers, selected: Bools, measure: Callable[[Answers], Figures]) -> Figures:
    """A figure stays if its denominator holds at least 11 patients who were read. `measure` gave the proportions.

    Prevalence times the cohort's size is the number of cases, and NPV gives it too once the precision is known, so
    they go with the sensitivity, unless there is no case at all.
    """
    cases, others = (count_strata(answers.stratum[own]).astype(float) for own in (answers.case, ~answers.case))
    read = {name: float(whole) for name, (_, whole) in fractions(cases, others, selected).items()}
    read["auc_pr"] = read["sensitivity"]
    for name in ("prevalence", "npv"):
        read[name] = min(read[name], read["sensitivity"] or np.inf, read["specificity"] or np.inf)
    figures = figures | _ranges(answers, selected, measure)
    return {name: figure if read[name] >= SMALLEST_SHOWN else Figure() for name, figure in figures.items()}


def is_range(figure: Figure) -> bool:
    return figure.estimate is None and figure.low is not None


def tells_doubtful(decided: Answers, with_doubtful: Answers) -> bool:
    """Whether taking the unsure as yes and then as no would show how few they are."""
    doubtful = with_doubtful.counts - decided.counts
    return any(_nearly_all(with_doubtful, side) and is_small(doubtful[side].sum()) for side in (SELECTED, ~SELECTED))


def _ranges(answers: Answers, selected: Bools, measure: Callable[[Answers], Figures]) -> Figures:
    """For each figure that would give a small count away, its intervals over all that the count might be."""
    ends = [_ends(answers, side) for side in (selected, ~selected)]
    if all(len(own) == 1 for own in ends):
        return {}
    trials = [measure(replace(answers, case=np.where(selected[answers.stratum], *pair))) for pair in product(*ends)]
    ranges = {}
    for name in trials[0]:
        found = [trial[name] for trial in trials]
        if len({figure.estimate for figure in found}) > 1:
            limits = [limit for figure in found for limit in (figure.low, figure.high) if limit is not None]
            ranges[name] = Figure(None, min(limits), max(limits))
    return ranges


def _ends(answers: Answers, side: Bools) -> list[Bools]:
    """The verdicts with the fewest and the most cases that a masked count on this side allows, or else as they are."""
    own = side[answers.stratum]
    read, cases, largest = int(own.sum()), int(answers.case[own].sum()), SMALLEST_SHOWN - 1
    if not _nearly_all(answers, side) or not (is_small(cases) or is_small(read - cases)):
        return [answers.case]
    # Among so few, to say which of the two counts is the small one would say too much.
    counts = (0, read) if read <= 2 * largest else (1, largest) if is_small(cases) else (read - largest, read - 1)
    return [np.cumsum(own) <= count for count in counts]


def _nearly_all(answers: Answers, side: Bools) -> bool:
    return bool(answers.counts[side].sum() >= _NEARLY_ALL * answers.sizes[side].sum())
