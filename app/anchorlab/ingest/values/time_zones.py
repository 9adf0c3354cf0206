"""Put times that name their zone on the clock of the cohort's one time zone.

Times are stored as the ward's clock read them, because "the night after surgery" is a matter of that clock, and because
times without a zone are on it already. Unless the user names the zone, it is one that fits the offsets in the records.
A winter's records fit several, so a cohort keeps all those that have fitted so far, and uses the first.

Records are *zoned* while their notes and events have a column `offset`, and a date attribute may end in its zone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from anchorlab.core.arrays import Floats, Ints, starts_of
from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.core.records.spool import in_arrow, number_column, slices, spooled_numbers, text_column
from anchorlab.core.records.tables import IDS, Records
from anchorlab.ingest.values.dates import parse_stamps, zoned_iso
from anchorlab.ingest.values.zone_syntax import ISO_TIME, ISO_ZONE

# One zone for each set of rules that is in wide use, the more widely used first. Any other can be named.
_USUAL_ZONES = (
    "UTC", "Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "America/Chicago", "America/Denver",
    "America/Los_Angeles", "America/Halifax", "America/Anchorage", "America/St_Johns", "America/Sao_Paulo",
    "America/Santiago", "America/Mexico_City", "Australia/Sydney", "Australia/Adelaide", "Australia/Darwin",
    "Pacific/Auckland", "Europe/Moscow", "Europe/Istanbul", "Asia/Jerusalem", "Africa/Cairo", "Asia/Tehran",
    "Asia/Kabul", "Asia/Kolkata", "Asia/Kathmandu", "Asia/Yangon",
    *(f"Etc/GMT{hours:+}" for hours in range(-14, 13) if hours),
)  # fmt: skip
_DAY = 86_400
_STEP = 900  # seconds; clocks change on a quarter of an hour
_SAMPLED = 12  # moments of each offset, by which a zone is judged
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST, _LATEST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (2, 9999))


def checked_zone(typed: str) -> str:
    """The time zone's proper name, in whatever case it was typed."""
    names = {name.lower(): name for name in available_timezones()}
    wanted = typed.strip().replace(" ", "_").lower()
    if wanted in names:
        return names[wanted]
    alike = [name for name in sorted(names) if name.endswith(f"/{wanted}")] or get_close_matches(wanted, names, 1)
    example = names[alike[0]] if alike else "America/New_York"
    raise UserError(f"“{typed}” is not a time zone. Name one by its region and city, such as {example}.")


def shifts_to_zone(written: Ints, offset: Floats, known: Sequence[str] = ()) -> tuple[Ints, tuple[str, ...]]:
    """The seconds to add to each clock reading, and the zones that are still possible, of which the first was used.

    `written` is in seconds since 1970. `offset` is NaN for a time without a zone, which never moves. `known` are the
    zones that the cohort's earlier records left possible.
    """
    shift, zoned = np.zeros(len(written), np.int64), ~np.isnan(offset)
    if not zoned.any():
        return shift, tuple(known)
    offsets = spooled_numbers(offset[zoned].astype(np.int32))
    moments = spooled_numbers(written[zoned] - offsets)
    zones = _best_fitting(moments, offsets, known or _USUAL_ZONES)
    shift[zoned] = _offsets_in(zones[0], moments) - offsets
    return shift, zones


def _best_fitting(moments: Ints, offsets: Ints, zones: Sequence[str]) -> tuple[str, ...]:
    """Programs write UTC wherever they are, so times in UTC only decide between zones that fit the others equally."""
    if len(zones) == 1:
        return tuple(zones)
    local_fit, utc_fit = np.zeros(len(zones)), np.zeros(len(zones))
    first_local = offsets[np.where(offsets != 0, moments, _LATEST).argmin()]  # wins a tie
    for offset in np.unique(offsets).tolist():
        written_so = np.sort(moments[offsets == offset])
        sample = written_so[np.linspace(0, len(written_so) - 1, min(_SAMPLED, len(written_so))).astype(int)].tolist()
        agreeing = np.array([sum(_offset_at(zone, moment) == offset for moment in sample) for zone in zones])
        fit = local_fit if offset else utc_fit
        fit += agreeing / len(sample) * (len(written_so) + (0.5 if offset == first_local else 0))
    best = local_fit == local_fit.max()
    best &= utc_fit == utc_fit[best].max()
    return tuple(zone for zone, is_best in zip(zones, best, strict=True) if is_best)


def _offsets_in(zone: str, moments: Ints) -> Ints:
    in_step = cache(lambda step: _offset_at(zone, step * _STEP))
    offsets = np.empty(len(moments), np.int32)
    for batch in slices(len(moments), moments.nbytes):
        steps, step_of_moment = np.unique(moments[batch] // _STEP, return_inverse=True)
        offsets[batch] = np.array(list(map(in_step, steps.tolist())), np.int32)[step_of_moment]
    return offsets


def _offset_at(zone: str, moment: int) -> int:
    """In whole minutes, as ISO 8601 writes it, though before about 1900 a town's own time had seconds too."""
    local = (_EPOCH + timedelta(seconds=min(max(moment, _EARLIEST), _LATEST))).astimezone(ZoneInfo(zone))
    return round((local.utcoffset() or timedelta()).total_seconds() / 60) * 60


@dataclass(frozen=True)
class AlignedRecords(Records):
    """Records that remember their offsets, because a cohort that takes them in may be in another zone."""

    zoned: Records = field(default_factory=Records)


@dataclass(frozen=True)
class Alignment:
    """Zoned records on one clock."""

    zoned: Records  # each offset is now that of the zone
    zones: tuple[str, ...]  # those that are still possible; the first was used
    moved: int = 0  # times that read otherwise than they did
    guessed: bool = False  # the zone was chosen by these records
    doubtful: bool = False  # all that name a zone are in UTC, and there are times without one beside them

    @property
    def notices(self) -> list[str]:
        """What the user should know of it."""
        notices = []
        if self.moved:
            advice = " If the ward keeps another time, name its time zone." if self.guessed else ""
            were = "was" if self.moved == 1 else "were"
            notices.append(f"{counted(self.moved, 'time')} {were} converted to the time zone {self.zones[0]}.{advice}")
        if self.doubtful:
            notices.append(
                "Some times are in UTC and others name no zone; all were left as written. If those others are local "
                "times, name the time zone (such as --time-zone Europe/Oslo) and add the files again."
            )
        return notices


def aligned(zoned: Records, known: Sequence[str] = ()) -> Alignment:
    """Convert the times that have an offset. `known` are the zones that the cohort may be in."""
    if not _has_zones(zoned):
        return Alignment(zoned, tuple(known))
    patients = zoned.patients.copy()
    cells = {name: patients[name][patients[name].str.match(ISO_TIME)] for name in zoned.attributes}
    dates = {name: parse_stamps(column) for name, column in cells.items() if len(column)}
    parts = [zoned.notes, zoned.events, *dates.values()]
    times = spooled_numbers(np.concatenate([part["time"].to_numpy("datetime64[s]") for part in parts]))
    offset = spooled_numbers(np.concatenate([part["offset"].to_numpy(float) for part in parts]))
    seconds, is_dated = times.view(np.int64), ~np.isnat(times)
    if not np.isnan(offset[~is_dated]).all():
        offset = spooled_numbers(np.where(is_dated, offset, np.nan))
    shift, zones = shifts_to_zone(seconds, offset, known)

    starts = starts_of([len(part) for part in parts])
    notes, events, *attributes = (
        part.assign(
            time=number_column(times[start:stop] + shift[start:stop].view("timedelta64[s]"), part.index),
            offset=number_column(offset[start:stop] + shift[start:stop], part.index),
        )
        for part, (start, stop) in zip(parts, pairwise(starts), strict=True)
    )
    for name, stamps in zip(dates, attributes, strict=True):
        moved = stamps.dropna(subset="time")
        patients.loc[moved.index, name] = zoned_iso(moved)
    converted = replace(zoned, patients=patients, notes=notes, events=events)
    has_local_times = bool((seconds[is_dated & np.isnan(offset)] % _DAY).any())
    guessed = len(known) != 1
    doubtful = guessed and zones[0] == "UTC" and has_local_times
    return Alignment(converted, zones, int(np.count_nonzero(shift)), guessed, doubtful)


def without_zones(zoned: Records) -> Records:
    """The records as the rest of Anchorlab takes them. They must have been aligned."""
    patients = zoned.patients.copy(deep=False)
    notes, events = (part.drop(columns="offset") for part in (zoned.notes, zoned.events))
    if not _has_zones(zoned):
        return Records(patients, notes, events, zoned.hierarchy, zoned.retractions)
    for name in zoned.attributes:
        patients[name] = patients[name].str.replace(f"^({ISO_TIME}){ISO_ZONE}$", r"\1", regex=True)
    return AlignedRecords(patients, notes, events, zoned.hierarchy, zoned.retractions, zoned)


def _has_zones(zoned: Records) -> bool:
    if any(part["offset"].notna().any() for part in (zoned.notes, zoned.events)):
        return True
    cells = text_column(in_arrow(column) for name, column in zoned.patients.items() if name not in IDS)
    return bool(cells.str.fullmatch(ISO_TIME + ISO_ZONE).any())
