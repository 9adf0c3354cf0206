"""Each patient's sex and age band, for results by subgroup."""

import numpy as np

from anchorlab.core.arrays import Ints
from anchorlab.core.index import Index
from anchorlab.core.validation.masking import SMALLEST_SHOWN

_AGE_BANDS = {"Age under 18": 0, "Age 18 to 44": 18, "Age 45 to 64": 45, "Age 65 to 79": 65, "Age 80 or over": 80}
_MAX_SEXES = 6


def sexes(index: Index) -> tuple[list[str], Ints]:
    """The groups' names, and [row] its group or -1. A value that few patients have is no group."""
    found = np.full(index.size, -1)
    facts = _facts_of(index, "sex")
    codes, counts = np.unique(index.facts.code[facts], return_counts=True)
    common = np.sort(codes[np.argsort(-counts)[: min(_MAX_SEXES, np.count_nonzero(counts >= SMALLEST_SHOWN))]])
    for group, code in enumerate(common):
        found[index.facts.row[facts[index.facts.code[facts] == code]]] = group
    return [f"Sex {index.facts.codes[code]}" for code in common], found


def age_bands(index: Index) -> tuple[list[str], Ints]:
    """Likewise. A person whose stays give several ages has the highest."""
    facts, age = _facts_of(index, "age"), np.full(index.size, -1.0)
    np.fmax.at(age, index.facts.row[facts], index.facts.value[facts])
    return list(_AGE_BANDS), np.searchsorted(list(_AGE_BANDS.values()), age, side="right") - 1


def _facts_of(index: Index, attribute: str) -> Ints:
    codes, first = index.facts.codes_of(attribute), index.facts.event_count
    return first + np.flatnonzero((index.facts.code[first:] >= codes.start) & (index.facts.code[first:] < codes.stop))
