"""The anchors that the labels show to be often wrong. Their patients stay on the list regardless."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.anchors.anchoring import Anchoring
from anchorlab.core.anchors.checkup import patients_of
from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.arrays import Ints
from anchorlab.core.prose import counted

_FEWEST_WRONG = 3  # Teach asks about the most doubtful of the anchored, so one or two say little


@dataclass(frozen=True)
class DoubtfulAnchor:
    """An anchor, most of whose labelled patients are no cases."""

    anchor: Anchor
    wrong: int
    labelled: int
    unlabelled: int  # who are on the list because of it, unseen

    def warning(self, unit: str) -> str:
        """What to tell the user. `unit` is "patient" or "stay"."""
        return (
            f"The anchor “{self.anchor}” may often be wrong: {self.wrong:,} of the {self.labelled:,} judged are not "
            f"cases, and it keeps {counted(self.unlabelled, f'more {unit}')} on the list."
        )


def doubtful_anchors(definition: Definition, anchoring: Anchoring, labels: Ints) -> list[DoubtfulAnchor]:
    """The worst first. An anchor that has no unlabelled patient can do no more harm, and is left out."""
    doubtful = []
    for position, anchor in enumerate(definition.anchors):
        if anchor.is_positive:
            wrong, unlabelled, right = np.bincount(labels[patients_of(anchoring, position)] + 1, minlength=3).tolist()
            if wrong >= _FEWEST_WRONG and wrong > right and unlabelled:
                doubtful.append(DoubtfulAnchor(anchor, wrong, wrong + right, unlabelled))
    return sorted(doubtful, key=lambda each: -each.wrong)
