"""All that a validation's report says. It may leave the hospital, so whatever is small is masked here."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from anchorlab.core.describing import describe
from anchorlab.core.validation.curves import calibration, precision_by_sensitivity
from anchorlab.core.validation.masking import SMALLEST_SHOWN, is_small, mask, mask_parts
from anchorlab.core.validation.measures import Figure, Figures
from anchorlab.core.validation.sampling import SELECTED, STRATA, count_strata
from anchorlab.core.validation.withholding import is_range
from anchorlab.services.phenotypes import existing_revision
from anchorlab.services.sample_reviews import OUTCOMES
from anchorlab.services.samples import list_samples
from anchorlab.services.validation import validate
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype
from anchorlab.store.samples import Sample
from anchorlab.store.schema import now

Count = int | None  # None is masked
Points = list[tuple[float, float]]


@dataclass(frozen=True)
class StratumRow:
    name: str
    selected: bool
    size: Count
    drawn: Count


@dataclass(frozen=True)
class Report:
    number: int
    revision: int
    version: int
    seed: int
    top_basis: str
    drawn_at: datetime
    made_at: datetime
    other_samples: int  # sealed ones, of the same phenotype
    definition: list[str]
    patients: Count
    selected: Count
    not_selected: Count
    labelled: Count
    strata: list[StratumRow]
    drawn: Count
    outcomes: dict[str, Count]
    read_twice: Count
    kappa: float | None
    views: dict[str, Figures]
    groups: dict[str, Figures]
    curve: Points  # sensitivity, precision
    calibration: Points  # score, share of cases
    warnings: list[str]


def build_report(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, sample: Sample) -> Report:
    found = validate(workspace, cohort, phenotype, sample, masked=True)
    review, total = found.review, sum(sample.sizes)
    patients, answers = review.decided()
    with workspace.read() as db:
        definition = existing_revision(db, phenotype.id, sample.revision).definition
    sides = mask_parts([sample.top, total - sample.top])
    drawn = count_strata(np.array([patient.stratum for patient in review.patients], int)).tolist()
    unlabelled, twice = sum(sample.unlabelled_sizes), len(review.pairs)
    ranges = any(is_range(figure) for figures in found.views.values() for figure in figures.values())
    # The yeses, less those that a figure shows, would leave the count that a range hides.
    outcomes = mask_parts(list(review.tally.values()), map(OUTCOMES.index, ("yes", "no")) if ranges else ())
    return Report(
        sample.number,
        sample.revision,
        sample.version,
        sample.seed,
        sample.top_basis,
        drawn_at=sample.created_at,
        made_at=now(),
        other_samples=sum(other.kind == "sealed" for other in list_samples(workspace, phenotype.id)) - 1,
        definition=describe(definition),
        patients=mask(total),
        selected=sides[0],
        not_selected=sides[1],
        labelled=mask_parts([total - unlabelled, unlabelled])[0],
        strata=_strata(sample.sizes, drawn, sides_shown=None not in sides),
        drawn=mask(len(review.patients)),
        outcomes=dict(zip(OUTCOMES, outcomes, strict=True)),
        read_twice=mask_parts([twice, len(review.patients) - twice])[0],
        kappa=found.kappa if twice >= SMALLEST_SHOWN else None,
        views=found.views,
        groups={name: own for name, own in found.groups.items() if _says_something(own["ppv"])},
        curve=precision_by_sensitivity(answers),
        calibration=calibration(answers, np.array([patient.score for patient in patients], float)),
        warnings=found.warnings,
    )


def _says_something(figure: Figure) -> bool:
    return figure.low is not None and (figure.low, figure.high) != (0, 1)


def _strata(sizes: list[int], drawn: list[int], sides_shown: bool) -> list[StratumRow]:
    """The sizes on each side of the cut-off add up to a count that is shown, and so do all the numbers drawn."""
    above = int(SELECTED.sum())
    shown = [
        size
        for side in (sizes[:above], sizes[above:])
        for size in mask_parts(side, () if sides_shown else range(len(side)))
    ]
    # A stratum may have been drawn whole, and then the number drawn would give its size away.
    telling = [place for place, size in enumerate(shown) if size is None or is_small(size - drawn[place])]
    rows = zip(STRATA, SELECTED.tolist(), shown, mask_parts(drawn, telling), strict=True)
    return [StratumRow(*row) for row, size in zip(rows, sizes, strict=True) if size]
