"""Puts a few times on their patients' clocks as an import would, without the fixed costs of pandas."""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from anchorlab.core.arrays import Times
from anchorlab.ingest.clocks import Stretches, align


def clock_readings(patient_ids: Sequence[str], moments: Sequence[datetime | None]) -> Times:
    """NaT for None."""
    times = np.array([moment and moment.replace(tzinfo=None) for moment in moments], "datetime64[s]")
    zones = [moment.utcoffset() if moment else None for moment in moments]
    if len(set(zones) - {None}) < 2:  # then no time moves
        return times
    dated = np.flatnonzero(~np.isnat(times))
    person = np.unique(patient_ids, return_inverse=True)[1]
    offset = np.array([math.nan if zone is None else zone.total_seconds() for zone in zones])
    shift, _ = align(person[dated], times[dated].astype(np.int64), offset[dated], Stretches.of([]))
    times[dated] += shift.astype("timedelta64[s]")
    return times
