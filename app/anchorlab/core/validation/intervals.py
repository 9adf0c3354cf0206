"""Weighted estimates from a stratified sample, with intervals that hold for rare phenotypes.

The intervals come from simulating the verdicts of the patients whom nobody read. A stratum with x cases in n answers
draws its rate from Beta(x + a, n - x + 1 - a). They span two simulations, which lean towards fewer and more cases.
"""

from collections.abc import Sequence

import numpy as np

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.validation.metrics import (
    TAILS,
    Estimate,
    Estimates,
    average_precision,
    estimate_of,
    flat_average_precision,
    proportions,
)
from anchorlab.core.validation.sampling import ANCHORED, BAND, SELECTED, Answers, count_strata

# The values of a. Above the cut-off they lie on either side of Jeffreys' ½, with which precision's interval held the
# truth as seldom as 93% of the time on the benchmark cohorts.
_ABOVE = (0.25, 0.75)
# In the bands it is 0, since half a case in each would add thousands to a rare phenotype. But a band that shows no
# case may still hold some, so the most heavily weighted one does get its half in the second simulation.
_HEAVIEST_BAND = 0.5
_DRAWS = 4000
_MAX_CELLS = 200_000  # draws times answers for AUC-PR, which keeps it quick ...
_LEAST_DRAWS = 200  # ... down to this many draws, in a sample so large that its intervals are narrow


def estimate(answers: Answers) -> Estimates:
    """Measure the ranking and its cut-off. A figure that needs a stratum without answers is left empty."""
    random = np.random.default_rng(0)
    simulations = _simulate(answers, random)
    figures = _figures(answers, simulations)
    order = np.argsort(answers.rank)
    area = average_precision(answers.weights[order], answers.case[order]) if answers.cover_all else np.nan
    if np.isnan(area):
        return figures | {"auc_pr": Estimate()}
    draws = max(_LEAST_DRAWS, _MAX_CELLS // (len(order) + 1))
    fewer, more = (cases[:draws] for cases in simulations)
    # A case above the cut-off raises the area, and one far below it lowers it.
    worse = _simulated_areas(answers, np.where(SELECTED, fewer, more), random, hopeful=False)
    better = _simulated_areas(answers, np.where(SELECTED, more, fewer), random, hopeful=True)
    return figures | {"auc_pr": estimate_of(area, worse, better)}


def estimate_proportions(answers: Answers) -> Estimates:
    """Measure the cut-off alone, without AUC-PR, which takes most of the time."""
    return _figures(answers, _simulate(answers, np.random.default_rng(0)))


def estimate_anchors(answers: Answers) -> Estimates:
    """Measure the anchors alone, as a keyword search would use them."""
    simulations = _simulate(answers, np.random.default_rng(0))
    trials = [proportions(cases, answers.sizes - cases, ANCHORED) for cases in (expected_cases(answers), *simulations)]
    trials = [trial | {"auc_pr": flat_average_precision(trial)} for trial in trials]
    return {name: estimate_of(*(trial[name] for trial in trials)) for name in trials[0]}


def case_ranges(answers: Answers, parts: Sequence[Bools]) -> Floats:
    """How many cases each part, a set of strata, holds. Shape: [part, estimate and the ends of its 95% interval]."""
    simulations, ranges = _simulate(answers, np.random.default_rng(0)), []
    for strata in parts:
        expected = expected_cases(answers)[strata].sum()
        ends = np.hstack([expected, *(np.quantile(cases[:, strata].sum(axis=1), TAILS) for cases in simulations)])
        ranges.append([expected, ends.min(), ends.max()])
    return np.array(ranges)


def expected_cases(answers: Answers) -> Floats:
    """How many cases the answers imply in each stratum; NaN if it has patients but no answer. Shape: [stratum]."""
    with np.errstate(invalid="ignore"):
        return np.where(answers.sizes > 0, answers.sizes * _seen_cases(answers) / answers.counts, 0)


def _seen_cases(answers: Answers) -> Ints:
    return count_strata(answers.stratum[answers.case])


def _figures(answers: Answers, simulations: list[Floats]) -> Estimates:
    trials = [proportions(cases, answers.sizes - cases, SELECTED) for cases in (expected_cases(answers), *simulations)]
    return {name: estimate_of(*(trial[name] for trial in trials)) for name in trials[0]}


def _simulate(answers: Answers, random: np.random.Generator) -> list[Floats]:
    """The number of cases in the two simulations. Shape of each: [draw, stratum]."""
    seen, counts = _seen_cases(answers), answers.counts
    unread = answers.sizes - counts

    def cases_in(stratum: int, prior: float) -> Floats:
        yes, no = seen[stratum] + prior, counts[stratum] - seen[stratum] + 1 - prior
        rate = random.beta(yes, no, _DRAWS) if yes else np.zeros(_DRAWS)
        return np.asarray(seen[stratum] + random.binomial(unread[stratum], rate), float)

    fewer = np.column_stack([cases_in(stratum, 0 if band else _ABOVE[0]) for stratum, band in enumerate(BAND)])
    more, heaviest = fewer.copy(), int(np.argmax(np.where(BAND, unread / np.maximum(counts, 1), -1)))
    for stratum in np.flatnonzero(~BAND).tolist():
        more[:, stratum] = cases_in(stratum, _ABOVE[1])
    more[:, heaviest] = cases_in(heaviest, _HEAVIEST_BAND)
    return [fewer, more]


def _simulated_areas(answers: Answers, cases: Floats, random: np.random.Generator, *, hopeful: bool) -> Floats:
    """AUC-PR in each draw, with a stratum's unread cases and non-cases placed at random beside its like answers.

    Half an answer of each kind stands for those who rank beyond all their like answers. In the hopeful simulation the
    case heads the stratum and the non-case ends it; in the other they change places.
    """
    masses, ranks, kinds = [], [], []
    for stratum in np.flatnonzero(answers.sizes):
        inside = answers.stratum == stratum
        head, end = answers.rank[inside].min() - 0.5, answers.rank[inside].max() + 0.5
        for kind, total in ((True, cases[:, stratum]), (False, answers.sizes[stratum] - cases[:, stratum])):
            read = answers.rank[inside & (answers.case == kind)]
            shares = random.dirichlet([*[1] * len(read), 0.5], len(cases))
            masses.append(shares * (total - len(read))[:, None] + [*[1] * len(read), 0])
            ranks.append([*read, head if kind == hopeful else end])
            kinds.append([kind] * (len(read) + 1))
    order = np.argsort(np.concatenate(ranks), kind="stable")
    return average_precision(np.hstack(masses)[:, order], np.concatenate(kinds)[order])
