"""Where a phenotype stands, in a line: the size of its list, how well that was shown to do, and the next step."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from anchorlab.core.validation.intervals import estimate_proportions
from anchorlab.core.validation.metrics import Estimates
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, selected_by
from anchorlab.services.validation.blind_review import open_review
from anchorlab.services.validation.estimates import changes_since
from anchorlab.services.validation.samples import answered_samples, list_samples
from anchorlab.services.workbench.path import stages_done
from anchorlab.services.workbench.state import WorkbenchState

NextStep: TypeAlias = Literal["describe", "teach", "check", "finish_check", "settle", "check_again", "use"]


@dataclass(frozen=True)
class Standing:
    """What the home page says of a phenotype."""

    selected: int | None  # None until there is a list
    figures: Estimates | None  # of the sealed sample that last got a verdict, once its review is finished
    unreviewed: int  # the patients of that sample, or of a first one, who still lack a verdict
    outdated: bool  # the list has changed since the sample was drawn
    next_step: NextStep
    sample_number: int | None = None  # of that sample
    disputed: int = 0  # its patients on whom the reviewers still disagree


def standing_of(state: WorkbenchState) -> Standing:
    """Sum a phenotype up from what is stored. It never waits for a fit."""
    workspace, phenotype, stages = state.workspace, state.phenotype, stages_done(state.workspace, state.phenotype)
    selected = selected_by(state.fit, chosen_cutoff(workspace, phenotype.id)).top if state.fit else None
    samples = answered_samples(workspace, phenotype.id, "sealed") or [
        sample for sample in list_samples(workspace, phenotype.id) if sample.kind == "sealed"
    ]
    if not samples:
        is_described = stages["Describe"] or bool(selected)  # labels alone can teach a list
        next_step: NextStep = "describe" if not is_described else "check" if stages["Teach"] else "teach"
        return Standing(selected if is_described else None, None, 0, False, next_step)
    review = open_review(workspace, samples[0])
    if unreviewed := review.tally["unanswered"]:
        return Standing(selected, None, unreviewed, False, "finish_check")
    outdated = bool(changes_since(workspace, state.cohort, phenotype, review))
    figures = estimate_proportions(review.decided()[1])
    # An outdated sample is replaced, so settling it would be work in vain.
    disputed = review.tally["disputed"]
    next_step = "check_again" if outdated else "settle" if disputed else "use"
    return Standing(selected, figures, 0, outdated, next_step, review.sample.number, disputed)
