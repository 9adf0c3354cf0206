"""Pick out terms: by how far their counts are from chance, and in an order that depends on nothing else."""

import numpy as np
from scipy.special import xlogy

from anchorlab.core.arrays import Floats, Ints


def evidence_of(seen: Floats | Ints, expected: Floats) -> Floats:
    """The Poisson log-likelihood ratio of each count against what chance would give."""
    return np.asarray(xlogy(seen, seen / np.maximum(expected, 1e-12)) - (seen - expected))


def best_of(values: Floats, count: int) -> Ints:
    """The places of up to `count` of the largest values above zero, largest first, and ties by place."""
    places = np.flatnonzero(values > 0)
    if len(places) > count:
        places = places[values[places] >= np.partition(values[places], -count)[-count]]
    return places[np.argsort(-values[places], kind="stable")[:count]]
