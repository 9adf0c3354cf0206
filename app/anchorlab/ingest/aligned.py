"""Puts the times of records on each patient's clock.

Records are *zoned* while their notes and events have a column `offset`, and a date attribute may end in its zone.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from anchorlab.core.records import Records
from anchorlab.ingest.clocks import DAY, Stretches, align
from anchorlab.ingest.dates import parse_stamps, zoned_iso
from anchorlab.ingest.zones import ISO_TIME, ISO_ZONE

Clocks = dict[str, list[list[int]]]  # by patient id, the start, end and offset of each stretch


@dataclass(frozen=True)
class AlignedRecords(Records):
    """They remember their zones, because a cohort that takes them in may already have other clocks."""

    zoned: Records = field(default_factory=Records)


@dataclass(frozen=True)
class Alignment:
    zoned: Records  # each zone is now that of the clock
    clocks: Clocks = field(default_factory=dict)
    moved: int = 0  # times that read otherwise than they did
    doubtful: int = 0  # patients whose only zone is UTC, and who also have times without one

    @property
    def notices(self) -> list[str]:
        moved = (
            f"{self.moved:,} time(s) were converted to the zone of the same patient's other times, so that their "
            "order and the hours between them are true."
        )
        doubtful = (
            f"{self.doubtful:,} patient(s) have times in UTC beside times without a zone, which were left as written. "
            "If those are local times, export all times with their zones, or all as local times."
        )
        return [moved] * bool(self.moved) + [doubtful] * bool(self.doubtful)


def aligned(zoned: Records, settled: Clocks) -> Alignment:
    """`settled` are the clocks of records that have been stored."""
    if not _has_zones(zoned):
        return Alignment(zoned)
    patients = zoned.patients
    cells = {name: patients[name][patients[name].str.match(ISO_TIME)] for name in zoned.attributes}
    dates = {name: parse_stamps(column).join(patients["patient_id"]) for name, column in cells.items() if len(column)}
    parts = [
        part[["patient_id", "time", "offset"]].dropna(subset="time")
        for part in (zoned.notes, zoned.events, *dates.values())
    ]
    stamps = pd.concat(parts)
    person, ids = stamps["patient_id"].factorize()
    people = list(map(str, ids.tolist()))
    seconds, offset = stamps["time"].to_numpy("datetime64[s]").astype(np.int64), stamps["offset"].to_numpy(float)
    known = [[place, *stretch] for place, own in enumerate(people) for stretch in settled.get(own, ())]
    shift, stretches = align(person, seconds, offset, Stretches.of(known))

    shifts = np.split(shift, np.cumsum([len(part) for part in parts[:-1]]))
    notes, events, *attributes = (
        part.assign(time=part["time"] + own.astype("timedelta64[s]"), offset=part["offset"] + own)
        for part, own in zip(parts, shifts, strict=True)
    )
    patients = patients.copy()
    for name, moved in zip(dates, attributes, strict=True):
        patients.loc[moved.index, name] = zoned_iso(moved)
    clocks = defaultdict(list)
    for place, *stretch in np.column_stack(stretches).tolist():
        clocks[people[place]].append(stretch)
    in_utc = np.setdiff1d(stretches.person, stretches.person[stretches.offset != 0])
    return Alignment(
        Records(
            patients,
            zoned.notes.assign(time=notes["time"], offset=notes["offset"]),
            zoned.events.assign(time=events["time"], offset=events["offset"]),
            zoned.hierarchy,
        ),
        dict(clocks),
        int(np.count_nonzero(shift)),
        len(np.intersect1d(in_utc, person[np.isnan(offset) & (seconds % DAY != 0)])),
    )


def without_zones(zoned: Records) -> Records:
    """The records as the rest of Anchorlab takes them. They must have been aligned."""
    patients = zoned.patients.copy(deep=False)
    notes, events = (part.drop(columns="offset") for part in (zoned.notes, zoned.events))
    if not _has_zones(zoned):
        return Records(patients, notes, events, zoned.hierarchy)
    for name in zoned.attributes:
        readings = patients[name].str.replace(f"^({ISO_TIME}){ISO_ZONE}$", r"\1", regex=True)
        patients[name] = readings.str.removesuffix("T00:00:00")
    return AlignedRecords(patients, notes, events, zoned.hierarchy, zoned)


def _has_zones(zoned: Records) -> bool:
    return any(part["offset"].notna().any() for part in (zoned.notes, zoned.events)) or any(
        zoned.patients[name].str.fullmatch(ISO_TIME + ISO_ZONE).any() for name in zoned.attributes
    )
