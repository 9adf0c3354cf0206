"""From anchors and labels to a ranked list."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchoring import Anchoring
from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.features import Features
from anchorlab.core.learning.hiding import hidden_terms
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.model import Model
from anchorlab.core.learning.presence import AFFIRMED

MIN_POSITIVES = 3


@dataclass(frozen=True, eq=False)
class Ranking:
    order: Ints  # every row once, best first
    score: Floats  # [row] 0 to 1, before the patient's own label; NaN if unanchored and nothing was learned
    strength: Floats  # [row] the uncapped P/C; NaN if nothing was learned
    reason: str | None  # why nothing was learned
    model: Model | None
    terms: Ints  # [model term] its column in the features


def rank(
    index: Index, lexicon: Lexicon, features: Features, definition: Definition, anchoring: Anchoring, labels: Ints
) -> Ranking:
    """`labels` is 1 for yes, -1 for no and 0 for none."""
    positive = (labels > 0) | anchoring.anchored & (labels == 0)
    model, terms, strength, reason = None, np.zeros(0, np.int64), np.full(index.size, np.nan), None
    if MIN_POSITIVES <= positive.sum() < index.size:
        model, terms = _fit(lexicon, features, positive, hidden_terms(index, lexicon, definition))
        strength = model.strength(features.by_term[:, terms], features.lengths)
    else:
        reason = f"{positive.sum()} of {index.size} patients are anchored, so nothing can be learned. Change an anchor."
    order = np.lexsort((-np.nan_to_num(strength), np.where(positive, 0, 1 + (labels < 0))))
    return Ranking(order, np.where(anchoring.anchored, 1, np.minimum(strength, 1)), strength, reason, model, terms)


def _fit(lexicon: Lexicon, features: Features, positive: Bools, hidden: Bools) -> tuple[Model, Ints]:
    from sklearn.linear_model import LogisticRegression

    seen = (features.by_row[np.flatnonzero(positive)] >= AFFIRMED).sum(axis=0)
    terms = np.flatnonzero((seen > 1 + features.patients * positive.mean()) & ~hidden)
    rows = np.r_[np.flatnonzero(positive), np.random.default_rng(0).permutation(np.flatnonzero(~positive))[:20_000]]
    x = sp.diags_array((features.lengths[rows] + 1) ** -0.5) @ (features.by_row[rows][:, terms] >= AFFIRMED)
    weights, intercept = np.zeros(len(terms)), 0.0
    if len(terms):
        fitted = LogisticRegression(C=3).fit(x, positive[rows])
        weights = fitted.coef_[0]
        intercept = float(fitted.intercept_[0] + np.log((~positive[rows]).sum() / (~positive).sum()))
    model = Model([lexicon.names[t] for t in terms], int((terms < len(lexicon.wording)).sum()), weights, intercept, 1)
    c = model.strength(features.by_term[:, terms], features.lengths)[positive].mean()
    return replace(model, c=float(c)), terms
