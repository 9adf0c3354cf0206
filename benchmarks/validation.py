"""Whether the intervals of a sealed validation hold the truth, with the cohorts' labels answering for a reviewer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from anchorlab.core.arrays import Bools, Floats
from anchorlab.core.definition import Definition
from anchorlab.core.validation.cutoff import suggested_top
from anchorlab.core.validation.estimates import estimate
from anchorlab.core.validation.measures import MEASURES
from anchorlab.core.validation.planning import PLANNED, planned_widths
from anchorlab.core.validation.sampling import Answers, count_strata, draw, stratify
from anchorlab.services.fitting import Fit, compute_fit
from benchmarks.cohorts import SHARED, auc_pr, labelled
from benchmarks.tables import print_table

SAMPLES, SIZE, TOP_PER_ANCHORED = 500, 200, 1.5
COVERAGE = 0.92
WIDTHS = {"vaers": (0.21, 0.50, 0.045), "codiesp": (0.15, 0.28, 0.05)}  # in the order of PLANNED


def run(shared: Path) -> None:
    fits = {name: list(_fits(shared, name)) for name in (*WIDTHS, "ward")}
    for name in WIDTHS:
        _intervals(name, fits[name])
    print_table(
        "The suggested cut-off",
        ["Cohort", "Mean precision", "Mean sensitivity", "Mean F1", "F1, anchors alone", "F1, best cut-off"],
        [[name, *np.mean([_suggested(*each[1:]) for each in own], axis=0).tolist()] for name, own in fits.items()],
    )


def _fits(shared: Path, name: str) -> Iterator[tuple[str, Fit, Bools, Bools]]:
    data = labelled(shared, name)
    for task, anchors in data.tasks.items():
        yield (
            task,
            compute_fit(data.workspace, data.cohort, Definition.typed(anchors), {}),
            data.cases[task],
            data.judged,
        )


def _intervals(name: str, fits: list[tuple[str, Fit, Bools, Bools]]) -> None:
    held, widths, planned = map(np.array, zip(*(_simulate(*each[1:]) for each in fits), strict=True))
    print_table(
        f"{name}: share of {SAMPLES} samples of {SIZE} whose interval holds the truth (median width)",
        ["Phenotype", *MEASURES.values()],
        [
            [task, *(f"{share:.3f} ({width:.3f})" for share, width in zip(own, np.median(wide, axis=0), strict=True))]
            for (task, *_), own, wide in zip(fits, held, widths, strict=True)
        ],
    )
    rows = []
    for measure, target, promised in zip(PLANNED, WIDTHS[name], np.median(planned, axis=0).tolist(), strict=True):
        place = list(MEASURES).index(measure)
        worst, width = float(held[:, place].min()), float(np.median(widths[..., place]))
        rows.append([MEASURES[measure], worst, COVERAGE, worst >= COVERAGE, width, target, width <= target, promised])
    header = ["Measure", "Worst coverage", "Target", "Holds", "Median width", "Target", "Holds", "Width as planned"]
    print_table(f"{name}: intervals", header, rows)


def _simulate(fit: Fit, cases: Bools, judged: Bools) -> tuple[Floats, Floats, list[float]]:
    """[measure] coverage, [sample, measure] widths, and the widths that were promised before the draw."""
    order = fit.ranking.order[judged[fit.ranking.order]]
    case, anchored = cases[order], fit.anchoring.anchored[order]
    top = round(TOP_PER_ANCHORED * anchored.sum())
    hit, cleared = case[:top].sum(), (~case[top:]).sum()
    truth = [hit / top, hit / case.sum(), cleared / (~case).sum(), cleared / len(case[top:]), case.mean()]
    truth.append(auc_pr(order, cases, judged))
    stratum, ends = stratify(anchored, top), []
    sizes = count_strata(stratum)
    for seed in range(SAMPLES):
        drawn = draw(stratum, SIZE, np.random.default_rng(seed))
        figures = estimate(Answers(sizes, stratum[drawn], drawn + 1, case[drawn]))
        ends.append([(figures[measure].low, figures[measure].high) for measure in MEASURES])
    low, high = np.moveaxis(np.array(ends, float), -1, 0)  # a figure that is missing is NaN, and holds nothing
    held = (low <= np.add(truth, 1e-12)) & (np.subtract(truth, 1e-12) <= high)
    planned = planned_widths(stratum, fit.ranking.score[order], SIZE)
    return held.mean(axis=0), np.nan_to_num(high - low, nan=1), list(planned.values())


def _suggested(fit: Fit, cases: Bools, judged: Bools) -> list[float]:
    order, anchored = fit.ranking.order, fit.anchoring.anchored
    found, listed, total = np.cumsum((cases & judged)[order]), np.cumsum(judged[order]), (cases & judged).sum()
    f1, last = 2 * found / (listed + total), suggested_top(fit.ranking, anchored, fit.labels) - 1
    alone = 2 * (anchored & cases & judged).sum() / ((anchored & judged).sum() + total)
    return [found[last] / listed[last], found[last] / total, f1[last], alone, f1.max()]


if __name__ == "__main__":
    run(SHARED)
