"""Whether the intervals of a sealed validation hold the truth, with the cohorts' labels answering for a reviewer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Bools, Floats
from anchorlab.core.errors import UserError
from anchorlab.core.validation.curves import top_for
from anchorlab.core.validation.intervals import estimate, estimate_proportions
from anchorlab.core.validation.metrics import MEASURES
from anchorlab.core.validation.planning import PLANNED, planned_widths
from anchorlab.core.validation.sampling import Answers, count_strata, draw, stratify
from anchorlab.services.phenotypes.cutoffs import selected_by
from anchorlab.services.phenotypes.fits import Fit, compute_fit
from benchmarks.support.cohorts import WARD, cohort_names
from benchmarks.support.imported import labelled
from benchmarks.support.metrics import auc_pr
from benchmarks.support.tables import print_table

SAMPLES, SIZE, TOP_PER_ANCHORED = 300, 200, 1.5
AUC_SAMPLES = 100  # it takes most of the time
TUNING_SAMPLES = 100
COVERAGE = 0.92
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Trial:
    """One phenotype's samples, by measure."""

    held: dict[str, float]
    widths: dict[str, Floats]  # [sample]
    planned: dict[str, float]  # the width that was promised before the draw


def run(data_folder: Path | None) -> None:
    """Measure, and print the tables."""
    fits = {name: list(_fits(data_folder, name)) for name in (*cohort_names(data_folder), WARD)}
    for name, tasks in fits.items():
        _intervals(name, tasks)
    print_table(
        f"Mean F1 of the cut-off that a tuning sample of {SIZE} gives",
        ["Cohort", "Mean F1", "Samples with too few cases"],
        [[name, *np.mean([_tuned(*each[1:]) for each in own], axis=0).tolist()] for name, own in fits.items()],
    )
    print_table(
        "The suggested cut-off",
        ["Cohort", "Mean precision", "Mean sensitivity", "Mean F1", "F1, anchors alone", "F1, best cut-off"],
        [[name, *np.mean([_suggested(*each[1:]) for each in own], axis=0).tolist()] for name, own in fits.items()],
    )


def _fits(data_folder: Path | None, name: str) -> Iterator[tuple[str, Fit, Bools, Bools]]:
    data = labelled(data_folder, name)
    for task, anchors in data.tasks.items():
        yield (
            task,
            compute_fit(data.workspace, data.cohort, Definition.typed(anchors), {}),
            data.cases[task],
            data.judged,
        )


def _intervals(name: str, fits: list[tuple[str, Fit, Bools, Bools]]) -> None:
    trials = {
        task: _simulate(fit, cases, judged) for task, fit, cases, judged in fits if fit.anchoring.anchored[judged].any()
    }
    print_table(
        f"{name}: share of {SAMPLES} samples of {SIZE} ({AUC_SAMPLES} for AUC-PR) that hold the truth; median width",
        ["Phenotype", *MEASURES.values()],
        [
            [task, *(f"{own.held[measure]:.3f}, {np.median(own.widths[measure]):.3f}" for measure in MEASURES)]
            for task, own in trials.items()
        ],
    )
    rows = []
    for measure in PLANNED:
        worst = min(own.held[measure] for own in trials.values())
        width = float(np.median([own.widths[measure] for own in trials.values()]))
        planned = float(np.median([own.planned[measure] for own in trials.values()]))
        rows.append([MEASURES[measure], worst, COVERAGE, worst >= COVERAGE, width, planned])
    worst = min(own.held["auc_pr"] for own in trials.values())
    width = float(np.median([own.widths["auc_pr"] for own in trials.values()]))
    rows.append([MEASURES["auc_pr"], worst, "", "", width, ""])
    header = ["Measure", "Worst coverage", "Target", "Holds", "Median width", "Width as planned"]
    print_table(f"{name}: intervals", header, rows)


def _simulate(fit: Fit, cases: Bools, judged: Bools) -> Trial:
    order = fit.ranking.order[judged[fit.ranking.order]]
    case, anchored = cases[order], fit.anchoring.anchored[order]
    top = round(TOP_PER_ANCHORED * anchored.sum())
    hit, cleared = case[:top].sum(), (~case[top:]).sum()
    truth = [hit / top, hit / case.sum(), cleared / (~case).sum(), cleared / len(case[top:]), case.mean()]
    truth.append(auc_pr(order, cases, judged))
    stratum = stratify(anchored, top)
    sizes, ends = count_strata(stratum), defaultdict(list)
    for seed in range(SAMPLES):
        drawn = draw(stratum, SIZE, np.random.default_rng(seed))
        answers = Answers(sizes, stratum[drawn], drawn + 1, case[drawn])
        for measure, figure in (estimate if seed < AUC_SAMPLES else estimate_proportions)(answers).items():
            ends[measure].append((figure.low, figure.high))
    held, widths = {}, {}
    for measure, true in zip(MEASURES, truth, strict=True):
        low, high = np.array(ends[measure], float).T  # a figure that is missing is NaN, and holds nothing
        held[measure] = float(np.mean((low <= true + _ROUNDING) & (true - _ROUNDING <= high)))
        widths[measure] = np.nan_to_num(high - low, nan=1)
    return Trial(held, widths, planned_widths(stratum, fit.ranking.score[order], SIZE))


def _suggested(fit: Fit, cases: Bools, judged: Bools) -> list[float]:
    order, anchored = fit.ranking.order, fit.anchoring.anchored
    found, listed, total = np.cumsum((cases & judged)[order]), np.cumsum(judged[order]), (cases & judged).sum()
    f1, last = 2 * found / (listed + total), selected_by(fit, None).top - 1
    alone = 2 * (anchored & cases & judged).sum() / ((anchored & judged).sum() + total)
    return [found[last] / listed[last], found[last] / total, f1[last], alone, f1.max()]


def _tuned(fit: Fit, cases: Bools, judged: Bools) -> list[float]:
    """A sample with too few cases leaves the suggested cut-off."""
    order = fit.ranking.order[judged[fit.ranking.order]]
    top = int(judged[fit.ranking.order[: selected_by(fit, None).top]].sum())
    case, stratum = cases[order], stratify(fit.anchoring.anchored[order], top)
    f1, found = 2 * np.cumsum(case) / (np.arange(1, len(case) + 1) + case.sum()), []
    for seed in range(TUNING_SAMPLES):
        drawn = draw(stratum, SIZE, np.random.default_rng(seed))
        try:
            found.append(
                (f1[top_for(Answers(count_strata(stratum), stratum[drawn], drawn + 1, case[drawn]), "f1") - 1], 0)
            )
        except UserError:
            found.append((f1[top - 1], 1))
    return list(np.mean(found, axis=0))
