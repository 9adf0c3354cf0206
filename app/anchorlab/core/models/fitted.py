"""What a method returns: its model, and what ties that to the cohort."""

from dataclasses import dataclass

import scipy.sparse as sp

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.models.linear import Model


@dataclass(frozen=True, eq=False)
class OtherWordings:
    """Terms of the vocabulary that may mean the same as the anchors, likeliest first. Shapes: [term]."""

    terms: Ints
    chances: Floats  # that most of the term's unanchored patients are cases
    likeness: Floats  # 0 to 1: how far it is another name for the condition, and not just found with it


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model, and where its terms stand in the cohort that it was fitted to."""

    model: Model
    terms: Ints  # [model term before the searched ones] its column in the features
    searched: sp.csc_array | None = None  # [row, searched term] cells
    wordings: OtherWordings | None = None  # None unless the method learns from answers about terms
    why_scores_are_low: str | None = None  # if there was little to learn from; shown if no score selects anybody
    knowledge: str = ""  # the name of the medical knowledge, if it was used
