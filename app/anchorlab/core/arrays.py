"""Array types, and the few array idioms that the core shares."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Times: TypeAlias = NDArray[np.datetime64]  # seconds; NaT where unknown


def starts_of(lengths: Ints | Sequence[int]) -> Ints:
    """Where each run begins, and where the last one ends: [2, 3] gives [0, 2, 5]."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def run_of(starts: Ints, positions: Ints) -> Ints:
    """The run that holds each position."""
    return np.searchsorted(starts, positions, side="right") - 1


def place_of(names: Sequence[str], name: str) -> int:
    """The place of a name in a sorted list, or -1."""
    place = bisect_left(names, name)
    return place if place < len(names) and names[place] == name else -1


def places_with_prefix(names: Sequence[str], prefix: str) -> range:
    """The places in a sorted list of the names that begin with the prefix."""
    return range(bisect_left(names, prefix), bisect_left(names, prefix + "\U0010ffff"))
