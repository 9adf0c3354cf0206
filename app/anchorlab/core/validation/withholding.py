"""The figures and plots that can be published. They are computed from a sample's stand-in alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.validation.estimates import estimate, estimate_anchors, estimate_proportions, expected_cases
from anchorlab.core.validation.masking import SMALLEST_SHOWN, is_small
from anchorlab.core.validation.measures import MEASURES, Figure, Figures, fractions
from anchorlab.core.validation.sampling import ANCHORED, SELECTED, Answers, count_strata
from anchorlab.core.validation.stand_ins import BLOCK, StandIn

Points: TypeAlias = list[tuple[float, float]]

_SLIGHT = 0.25  # of an interval's width; if the masked counts can move an estimate by more, only a range is given
_LEAST_PER_DOT, _MOST_DOTS = 22, 12  # answers; dots, roughly


class Approximate(Figure):
    """Its estimate was not measured, but is near the one that was."""

    sign = "≈"


@dataclass(frozen=True, eq=False)
class Part:
    """Some of the cohort, such as the women."""

    kept: Bools  # [real answer]
    share: Floats  # [stratum] of its patients


def is_measured(figure: Figure) -> bool:
    return figure.estimate is not None and not isinstance(figure, Approximate)


def main_views(stand_in: StandIn | None) -> dict[str, Figures]:
    if stand_in is None:
        return {view: dict.fromkeys(MEASURES, Figure()) for view in ("model", "anchors_alone")}
    resized = list(stand_in.resized())
    unanchored = [each.among(~ANCHORED[each.answers.stratum], each.answers.sizes * ~ANCHORED) for each in resized]
    return {
        "model": _figures(resized, SELECTED, estimate),
        "anchors_alone": _figures(resized, ANCHORED, estimate_anchors),
        "unanchored": _figures(unanchored, SELECTED, estimate),
    }


def part_views(stand_in: StandIn, parts: Mapping[str, Part]) -> dict[str, Figures]:
    """Of parts that do not overlap. No small count is in one that is shown, nor in the whole less those."""
    answers, clear = stand_in.answers, ~stand_in.blurred
    cell = 2 * SELECTED[answers.stratum] + answers.case

    def tells(own: Bools) -> bool:
        return _any_small(np.bincount(cell[own & clear], answers.weights[own & clear]))

    # A small block could lie wholly in any part.
    kept = {name: part.kept[stand_in.source] | (stand_in.source < 0) for name, part in parts.items()}
    shown = sorted((name for name in parts if not tells(kept[name])), key=lambda name: -kept[name].sum())
    while shown and tells(~np.any([kept[name] for name in shown], axis=0)):
        shown.pop()
    views = {}
    for name in (name for name in parts if name in shown):
        read = count_strata(answers.stratum[kept[name]])
        sizes = np.clip(np.rint(answers.sizes * parts[name].share), read, read + answers.sizes - answers.counts)
        resized = list(stand_in.among(kept[name], sizes.astype(int)).resized())
        views[name] = _figures(resized, SELECTED, estimate_proportions) | {"auc_pr": Figure()}
    return views


def plots(stand_in: StandIn, score: Floats) -> tuple[Points, Points]:
    """Precision by sensitivity, and the share of cases by mean score. `score` is by real answer."""
    answers, blurred = stand_in.answers, stand_in.blurred
    weights, order = answers.weights, np.argsort(answers.rank, kind="stable")
    chance = np.mean([each.case for each in stand_in.extremes()], axis=0)
    blocks = (order[BLOCK[answers.stratum[order]] == block] for block in np.unique(BLOCK[answers.stratum]))
    runs = [run for own in blocks for run in ([own] if blurred[own[0]] else _runs(answers, own))]
    runs.sort(key=lambda run: answers.rank[run[0]])
    found, listed = np.cumsum([[weights[run] @ chance[run], weights[run].sum()] for run in runs], axis=0).T
    curve = list(zip((found / found[-1]).tolist(), (found / listed).tolist(), strict=True)) if found[-1] else []
    dots = [
        np.average([score[stand_in.source[run]], chance[run]], axis=1, weights=weights[run])
        for run in runs
        if not blurred[run[0]] and len(run) >= SMALLEST_SHOWN
    ]
    return curve, sorted((float(across), float(up)) for across, up in dots if not np.isnan(across))


def _runs(answers: Answers, own: Ints) -> list[Ints]:
    """A block's answers, cut into stretches that each hold no small count."""
    least, weights = max(_LEAST_PER_DOT, len(answers.case) // _MOST_DOTS), answers.weights

    def stands(run: Ints) -> bool:
        return len(run) >= least and not _any_small(np.bincount(answers.case[run], weights[run]))

    starts = [0]
    for end in range(len(own)):
        if stands(own[starts[-1] : end]):
            starts.append(end)
    while len(starts) > 1 and not stands(own[starts[-1] :]):
        starts.pop()
    return np.split(own, starts[1:])


def _any_small(counts: Floats | Ints) -> bool:
    return any(map(is_small, np.round(counts, 6)))


def _figures(resized: list[StandIn], selected: Bools, measure: Callable[[Answers], Figures]) -> Figures:
    """A figure stays if its denominator holds at least 11 patients who were read, however the masked counts fall."""
    extremes = [each for stand_in in resized for each in stand_in.extremes()]
    cases = np.min([count_strata(each.stratum[each.case]) for each in extremes], axis=0).astype(float)
    others = np.min([count_strata(each.stratum[~each.case]) for each in extremes], axis=0).astype(float)
    read = _denominators(cases, others, selected)
    for name in ("prevalence", "npv"):  # either gives the number of cases, so they go with the sensitivity
        read[name] = min(read[name], read["sensitivity"] or np.inf, read["specificity"] or np.inf)
    trials, expected = [measure(each) for each in extremes], expected_cases(extremes[0])
    wholes = _denominators(expected, extremes[0].sizes - expected, selected)
    # Rounding can move a figure by a patient, which matters where all were read and an interval has no width.
    slack = {name: resized[0].rounded / max(1, whole) for name, whole in wholes.items()}
    figures = {name: _spanning([trial[name] for trial in trials], slack[name]) for name in trials[0]}
    if resized[0].blurs:
        read["auc_pr"] = 0  # it also depends on where the masked patients are ranked, so the extremes are no range
    return {name: figure if read[name] >= SMALLEST_SHOWN else Figure() for name, figure in figures.items()}


def _denominators(cases: Floats, others: Floats, selected: Bools) -> dict[str, float]:
    wholes = {name: float(whole) for name, (_, whole) in fractions(cases, others, selected).items()}
    return wholes | {"auc_pr": wholes["sensitivity"]}


def _spanning(found: list[Figure], slack: float) -> Figure:
    ends = np.array([[figure.estimate, figure.low, figure.high] for figure in found], float)
    (least, low, _), (most, _, high) = ends.min(axis=0).tolist(), ends.max(axis=0).tolist()
    low, high = max(low - slack, 0.0), min(high + slack, 1.0)
    if np.isnan(ends).any() or (low, high) == (0, 1):
        return Figure()
    if most - least > _SLIGHT * (high - low):
        return Figure(None, low, high)
    return (Approximate if slack or least < most else Figure)((least + most) / 2, low, high)
