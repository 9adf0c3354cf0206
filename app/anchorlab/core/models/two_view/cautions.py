"""What a user should be told about a fit that had little to learn from."""

import numpy as np

from anchorlab.core.models.training_set import TrainingSet
from anchorlab.core.models.two_view.signals import RecordScores

_FEW_POSITIVES = 20  # people
_CLEAR_GAP = 0.5  # standard deviations of the record view


def little_to_learn(taught: TrainingSet, record: RecordScores) -> str | None:
    """Why the scores would be low, if the cohort has little to teach."""
    unit, positives = taught.index.unit, np.count_nonzero(np.bincount(taught.index.person[taught.positive]))
    if positives < _FEW_POSITIVES:
        return (
            f"With only {positives} patients to learn from, the scores of the others stay low. "
            "Another anchor, or a few answers about terms and patients, would help."
        )
    if record.gap < _CLEAR_GAP * record.spread:
        return (
            f"Apart from the anchors, little sets the anchored {unit}s apart, so the scores of the others stay low. "
            "Another anchor, or a few answers about terms and patients, would help."
        )
    return None
