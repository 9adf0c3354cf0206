"""The anchors that the user's answers show to be often wrong."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.anchors.checkup import anchor_key, patients_of
from anchorlab.core.anchors.definition import Anchor
from anchorlab.services.workbench.state import WorkbenchState

_FEWEST_WRONG = 3  # Teach asks about the most doubtful of the anchored, so one or two say little


@dataclass(frozen=True)
class DoubtfulAnchor:
    """An anchor, most of whose labelled patients are no cases."""

    anchor: Anchor
    key: str  # names it in a URL
    wrong: int
    labelled: int
    unlabelled: int  # who are on the list because of it, unseen


def doubtful_anchors(state: WorkbenchState) -> list[DoubtfulAnchor]:
    """The worst first. An anchor that has been changed since the fit, or has no unlabelled patient, is left out."""
    if (fit := state.fit) is None:
        return []
    doubtful = []
    for position, anchor in enumerate(fit.definition.anchors):
        if anchor.is_positive and anchor in state.phenotype.definition.anchors:
            wrong, unlabelled, right = np.bincount(fit.labels[patients_of(fit.anchoring, position)] + 1, minlength=3)
            if wrong >= _FEWEST_WRONG and wrong > right and unlabelled:
                counts = map(int, (wrong, wrong + right, unlabelled))
                doubtful.append(DoubtfulAnchor(anchor, anchor_key(anchor), *counts))
    return sorted(doubtful, key=lambda each: -each.wrong)
