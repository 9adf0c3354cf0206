"""Each patient's sex and age band, for results by subgroup."""

import numpy as np

from anchorlab.core.arrays import Ints
from anchorlab.core.index.index import Index

_AGE_BANDS = {"Age under 18": 0, "Age 18 to 44": 18, "Age 45 to 64": 45, "Age 65 to 79": 65, "Age 80 or over": 80}
_MAX_SEXES = 6
_LEAST_PER_SEX = 11  # patients; a rarer value is more likely a slip than a group


def sexes(index: Index) -> tuple[list[str], Ints]:
    """The names of the sexes, and each row's position among them or -1.

    A value that few patients have is no group, and a patient who has several values is in none, as in Table 1.
    """
    group_of = np.full(index.size, -1)
    events = _events_of(index, "sex")
    held = np.unique(np.stack([index.events.row[events], index.events.code[events]]), axis=1)[0]
    events = events[np.bincount(held, minlength=index.size)[index.events.row[events]] == 1]
    codes, counts = np.unique(index.events.code[events], return_counts=True)
    common = np.sort(codes[np.argsort(-counts)[: min(_MAX_SEXES, np.count_nonzero(counts >= _LEAST_PER_SEX))]])
    for group, code in enumerate(common):
        group_of[index.events.row[events[index.events.code[events] == code]]] = group
    return [f"Sex {index.events.codes[code]}" for code in common], group_of


def age_bands(index: Index) -> tuple[list[str], Ints]:
    """The names of the age bands, and each row's position among them or -1. Of several ages, the highest counts."""
    events, age = _events_of(index, "age"), np.full(index.size, -1.0)
    np.fmax.at(age, index.events.row[events], index.events.value[events])
    return list(_AGE_BANDS), np.searchsorted(list(_AGE_BANDS.values()), age, side="right") - 1


def _events_of(index: Index, attribute: str) -> Ints:
    codes, first = index.events.codes_of(attribute), index.events.event_count
    return first + np.flatnonzero((index.events.code[first:] >= codes.start) & (index.events.code[first:] < codes.stop))
