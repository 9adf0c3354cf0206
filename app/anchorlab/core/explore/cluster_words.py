"""Choose the words, phrases or codes that describe a cluster."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.explore.cloud_terms import TermSums
from anchorlab.core.explore.clustering import MOST_CLUSTERS, NO_CLUSTER
from anchorlab.core.explore.placement import Placement
from anchorlab.core.text.tokenizer import with_token_spaces

Weighing: TypeAlias = Literal["distinctive", "typical"]

CLOUD_SIZE = 40
_CANDIDATES = 300
_FEWEST_HOLDERS, _SMALLEST_SHARE = 2, 0.005
# A term of a stock sentence is shown only where it is this many times commoner than elsewhere, and so no form's.
_STOCK_RATIO = 5
_ABSORBING = 0.6  # a phrase stands for a part of it if it accounts for this share of the part's weight
_MOST_USES = 3  # of one word in a cloud


@dataclass(frozen=True)
class CloudTerm:
    """A word, phrase or code of a cluster's cloud."""

    anchor: str
    label: str
    meaning: str
    weight: float
    inside: float  # the share of the cluster's patients who have it
    outside: float  # and that of the other clusters'


def top_terms(placement: Placement, leaves: Ints, weighing: Weighing, count: int = CLOUD_SIZE) -> list[CloudTerm]:
    """The heaviest terms of the members in these leaves, first to last.

    A typical term weighs its summed tf-ipf, as in the delirium paper. A distinctive one weighs w log(w / e), where w
    is its weight in the cluster, and e is what the other clusters would lead one to expect. So it must be both common
    here and rare elsewhere.
    """
    others = np.setdiff1d(np.arange(NO_CLUSTER + 1, MOST_CLUSTERS + 1), leaves)
    sums = placement.typical if weighing == "typical" else placement.distinctive
    weights, holders, other_holders = (
        sums.weights[leaves].sum(axis=0),
        *(sums.holders[part].sum(axis=0) for part in (leaves, others)),
    )
    size, other_size = (max(1, placement.mapped_in(part)) for part in (leaves, others))
    inside, outside = holders / size, other_holders / other_size
    if weighing == "typical":
        ranked = {term: weights[term] for term in _heaviest(weights, count)}
    else:
        scores = _distinctiveness(weights, sums.weights[others].sum(axis=0), size / other_size)
        is_common = (holders >= _FEWEST_HOLDERS) & (inside >= _SMALLEST_SHARE)
        stands_out = inside > outside * np.where(sums.is_stock, _STOCK_RATIO, 1)
        ranked = _without_repeats(sums, np.where(is_common & stands_out, scores, 0), weights)
    return [
        CloudTerm(
            sums.anchors[term],
            sums.labels[term],
            sums.meanings[term],
            float(weight),
            float(inside[term]),
            float(outside[term]),
        )
        for term, weight in list(ranked.items())[:count]
    ]


def _heaviest(weights: Floats, count: int) -> list[int]:
    return [term for term in np.argsort(-weights, kind="stable")[:count].tolist() if weights[term] > 0]


def _distinctiveness(inside: Floats, outside: Floats, relative_size: float) -> Floats:
    if not outside.any():
        return inside
    scale = max(relative_size, inside.sum() / outside.sum())  # long records have more of every term
    return np.asarray(inside * np.log((inside + 0.5) / (scale * outside + 0.5)))


def _without_repeats(sums: TermSums, scores: Floats, weights: Floats) -> dict[int, float]:
    """The terms by score. "hearing aid" takes the place of "aid", and "effusions" gives way to "effusion"."""
    candidates = _heaviest(scores, _CANDIDATES)
    texts = {term: " " + with_token_spaces(sums.anchors[term].strip('"')) + " " for term in candidates}
    longest_first = sorted(candidates, key=lambda term: -texts[term].count(" "))
    chosen: dict[int, float] = {}
    meanings, uses = set(), Counter[str]()
    for candidate in candidates:
        part, least = texts[candidate], _ABSORBING * weights[candidate]
        term = next(phrase for phrase in longest_first if part in texts[phrase] and weights[phrase] >= least)
        stems = frozenset(word.removesuffix("s") for word in sums.meanings[term].split())
        if stems not in meanings and all(uses[stem] < _MOST_USES for stem in stems):
            chosen[term] = scores[candidate]
            meanings.add(stems)
            uses.update(stems)
    return chosen
