"""Weighted estimates from a stratified sample, with intervals that hold for rare phenotypes.

The intervals come from simulating the verdicts of the patients whom nobody read. A stratum with x cases in n answers
draws its rate from Beta(x + a, n - x + 1 - a). They span two simulations, which lean towards fewer and more cases.
"""

import numpy as np

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.validation.measures import (
    Figures,
    average_precision,
    figure_of,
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


def estimate(answers: Answers) -> Figures:
    """The ranking and its cut-off. A figure that needs a stratum without answers is left empty."""
    random = np.random.default_rng(0)
    simulations = _simulate(answers, random)
    figures = _figures(answers, simulations)
    order = np.argsort(answers.rank)
    area = average_precision(answers.weights[order], answers.case[order]) if answers.cover_all else np.nan
    draws = max(_LEAST_DRAWS, _MAX_CELLS // (len(order) + 1))
    areas = [] if np.isnan(area) else [_simulated_areas(answers, cases[:draws], random) for cases in simulations]
    return figures | {"auc_pr": figure_of(area, *areas)}


def estimate_proportions(answers: Answers) -> Figures:
    """The same without AUC-PR, which takes most of the time."""
    return _figures(answers, _simulate(answers, np.random.default_rng(0)))


def estimate_anchors(answers: Answers) -> Figures:
    """The anchors alone, as a keyword search would use them."""
    simulations = _simulate(answers, np.random.default_rng(0))
    found = [proportions(cases, answers.sizes - cases, ANCHORED) for cases in (expected_cases(answers), *simulations)]
    found = [each | {"auc_pr": flat_average_precision(each)} for each in found]
    return {name: figure_of(*(each[name] for each in found)) for name in found[0]}


def expected_cases(answers: Answers) -> Floats:
    """[stratum] NaN if it has patients but no answer."""
    with np.errstate(invalid="ignore"):
        return np.where(answers.sizes > 0, answers.sizes * _seen_cases(answers) / answers.counts, 0)


def _seen_cases(answers: Answers) -> Ints:
    return count_strata(answers.stratum[answers.case])


def _figures(answers: Answers, simulations: list[Floats]) -> Figures:
    found = [proportions(cases, answers.sizes - cases, SELECTED) for cases in (expected_cases(answers), *simulations)]
    return {name: figure_of(*(each[name] for each in found)) for name in found[0]}


def _simulate(answers: Answers, random: np.random.Generator) -> list[Floats]:
    """The two simulations, each [draw, stratum] the number of cases."""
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


def _simulated_areas(answers: Answers, cases: Floats, random: np.random.Generator) -> Floats:
    """[draw] AUC-PR, with each stratum's unread cases and non-cases placed at random beside its answers of that kind.

    Half an answer of each kind stands in the middle of the stratum, for when it shows only the other kind.
    """
    masses, ranks, kinds = [], [], []
    for stratum in np.flatnonzero(answers.sizes):
        own = answers.stratum == stratum
        for kind, total in ((True, cases[:, stratum]), (False, answers.sizes[stratum] - cases[:, stratum])):
            read = answers.rank[own & (answers.case == kind)]
            shares = random.dirichlet([*[1] * len(read), 0.5], len(cases))
            masses.append(shares * (total - len(read))[:, None] + [*[1] * len(read), 0])
            ranks.append([*read, np.median(answers.rank[own])])
            kinds.append([kind] * (len(read) + 1))
    order = np.argsort(np.concatenate(ranks), kind="stable")
    return average_precision(np.hstack(masses)[:, order], np.concatenate(kinds)[order])
