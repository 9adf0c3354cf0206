"""An anchor's precision, from reviewing its patients in an order that chance has fixed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Ints
from anchorlab.core.definition import Anchor
from anchorlab.core.index import Index

SAMPLE_STEP = 10


@dataclass(frozen=True)
class Precision:
    yes: int
    no: int
    unsure: int  # left out of the estimate

    @property
    def reviewed(self) -> int:
        return self.yes + self.no + self.unsure

    @property
    def interval(self) -> tuple[float, float]:
        """95%, exact (Clopper and Pearson): with ten answers the approximate ones are too sure."""
        from scipy.special import betaincinv

        low = betaincinv(self.yes, self.no + 1, 0.025) if self.yes else 0
        high = betaincinv(self.yes + 1, self.no, 0.975) if self.no else 1
        return float(low), float(high)


def anchor_key(anchor: Anchor) -> str:
    """Names an anchor without its words, and outlasts a change of its settings."""
    return hashlib.sha256(repr(anchor.patterns).encode()).hexdigest()[:16]


def random_order(index: Index, anchor: Anchor, rows: Ints) -> Ints:
    """Each patient's lot depends only on their id and the anchor.

    So nobody can draw again until they like the result, and the first few stay a random sample when a threshold, a
    scope or an import changes who the anchor's patients are.
    """
    ids = np.array(["\n".join(index.ids_of(row)) for row in rows.tolist()], object)
    return rows[np.argsort(pd.util.hash_array(ids, hash_key=anchor_key(anchor), categorize=False), kind="stable")]


def precision_of(verdicts: Sequence[str]) -> Precision:
    """From the verdicts in `random_order`, up to the first that is missing: later ones may not be there by chance."""
    given = list(takewhile(bool, verdicts))
    return Precision(*map(given.count, ("yes", "no", "unsure")))
