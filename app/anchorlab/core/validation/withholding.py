"""Leave out the figures that rest on too few patients to be published."""

import numpy as np

from anchorlab.core.arrays import Bools
from anchorlab.core.validation.masking import SMALLEST_SHOWN
from anchorlab.core.validation.measures import Figure, Figures, fractions
from anchorlab.core.validation.sampling import Answers, count_strata


def withhold(figures: Figures, answers: Answers, selected: Bools) -> Figures:
    """A figure stays if its denominator holds at least 11 patients who were read.

    Prevalence times the cohort's size is the number of cases, and NPV gives it too once the precision is known, so
    they go with the sensitivity, unless there is no case at all.
    """
    cases, others = (count_strata(answers.stratum[own]).astype(float) for own in (answers.case, ~answers.case))
    read = {name: float(whole) for name, (_, whole) in fractions(cases, others, selected).items()}
    read["auc_pr"] = read["sensitivity"]
    for name in ("prevalence", "npv"):
        read[name] = min(read[name], read["sensitivity"] or np.inf, read["specificity"] or np.inf)
    return {name: figure if read[name] >= SMALLEST_SHOWN else Figure() for name, figure in figures.items()}
