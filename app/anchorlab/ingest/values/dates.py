"""Dates and times, as people and programs write them.

*Stamps* are a frame with `time`, the clock reading that was written; `offset`, its zone in seconds east of UTC (NaN if
it has none); and `whole_day`, which is true for a date without a time.
"""

import math
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anchorlab.core.arrays import Bools, Floats, Ints, Times
from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.core.records.spool import number_column, slices
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import NO_VALUE, Table, is_filled, sample
from anchorlab.ingest.values.zone_syntax import EASTMOST, WESTMOST, ZONE, offset_of, suffix_of

_MONTHS = (
    "jan ene", "feb", "mar", "apr abr", "may mai", "jun", "jul", "aug ago", "sep", "oct okt", "nov", "dec des dic"
)  # fmt: skip
MONTHS = {name: str(number) for number, spellings in enumerate(_MONTHS, 1) for name in spellings.split()}
CENTURY_PIVOT = 50  # a two-digit year from here on is 19xx
_MIDNIGHTS = 3  # distinct ones, with a zone, that make a column one of dates
_WORKING_COPIES = 3  # of a column of dates, while it is taken apart
EXCEL_EPOCH = pd.Timestamp("1899-12-30")
EXCEL_SERIAL = r"[1-7]\d{4}(?:[.,]\d+)?"
_DATE_NAME = re.compile(r"(?:^|_)(?:date|datetime|fecha|admitted|discharged)(?:_|$)|dato$")
_DAY_NAMES = {*column_names.BIRTH, *column_names.DEATH} | {
    name for name in column_names.TIME + column_names.STAY_START + column_names.STAY_END if "date" in name
}

CLOCK = r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[ap])\.?m\.?)?"
_TAIL = rf"(?:(?:(?P<iso>t)|:|,?\s+(?:kl\.?\s*|at\s+)?){CLOCK})?{ZONE}$"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NAME = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
DAY_OR_MONTH_FIRST = rf"^(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}{_TAIL}"
FORMS = (
    rf"^(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TAIL}",
    DAY_OR_MONTH_FIRST,
    rf"^(?:[a-z]+,?\s+)?(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]*{_NAME}[-/, ]*{_YEAR}{_TAIL}",
    rf"^(?:[a-z]+,?\s+)?{_NAME}\s+(?P<day>\d\d?)(?:st|nd|rd|th)?,?\s+{_YEAR}{_TAIL}",
)
_ANY_FORM = re.compile(re.sub(r"\?P<\w+>", "?:", "|".join(FORMS)))
# These could as well be plain numbers, so they are dates only in a column that is known to hold times.
BARE_FORMS = (
    r"^(?P<year>[12]\d{3})(?P<month>\d\d)(?P<day>\d\d)(?:t?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?"
    + ZONE
    + ")?$",
    r"^(?P<year>(?:19|2[01])\d\d)(?:-(?P<month>\d\d))?$",
)


class AmbiguousDateError(UserError):
    """Day and month cannot be told apart; the user must say which comes first."""

    def __init__(self, question: str) -> None:
        super().__init__(f"{question} Say which with --day-first or --month-first.")
        self.question = question


def _parts(values: "pd.Series[str]", form: str) -> pd.DataFrame:
    """The form's groups, for the values that have this form."""
    found = pc.extract_regex(pa.array(values.str.lower(), pa.large_string()), form)
    parts: pd.DataFrame = pa.table({"": found}).flatten().to_pandas().astype("str").set_axis(values.index)
    return parts.rename(columns=lambda name: name.lstrip(".")).dropna()


def _number(parts: pd.DataFrame, name: str, default: int) -> "pd.Series[int]":
    if name not in parts:
        return pd.Series(default, index=parts.index)
    return parts[name].mask(parts[name] == "", str(default)).astype("int64[pyarrow]").astype("int64")


def _clock(parts: pd.DataFrame) -> "pd.Series[pd.Timedelta]":
    hour, minute, second = (_number(parts, name, 0) for name in ("hour", "minute", "second"))
    if "half" in parts:
        hour = hour.where(parts["half"] == "", hour % 12 + 12 * (parts["half"] == "p"))
    seconds = hour * 3600 + minute * 60 + second
    return pd.to_timedelta(seconds.where((seconds <= 86_400) & (minute < 60) & (second <= 60)), unit="s")


def _moments(parts: pd.DataFrame) -> "pd.Series[pd.Timestamp]":
    if "month" in parts and parts["month"].iloc[0] in MONTHS:
        parts = parts.assign(month=parts["month"].map(MONTHS))
    year = _number(parts, "year", 0)
    year = year.where(parts["year"].str.len() == 4, year + 1900 + 100 * (year < CENTURY_PIVOT))
    digits = year * 10_000 + _number(parts, "month", 1) * 100 + _number(parts, "day", 1)
    days = pd.to_datetime(digits.where(year >= 1000, 0).astype("str"), format="%Y%m%d", errors="coerce")
    return (days.astype("datetime64[s]") + _clock(parts).astype("timedelta64[s]")).astype("datetime64[s]")


def _offsets(parts: pd.DataFrame) -> "pd.Series[float]":
    if "zone" not in parts:
        return pd.Series(math.nan, index=parts.index)
    zones = parts["zone"].where(parts["hour"] != "", "")
    return zones.map({zone: offset_of(zone) for zone in zones.unique()}).astype(float)


@dataclass
class _Endings:
    """Tells whether what reads as a column's offsets are the ends of periods.

    No zone is as far west as in 14:00-15:00, and a program writes no 07:00-08:00.
    """

    too_far_west: bool = False
    all_typed: bool = True
    seen: bool = False

    def offsets(self, parts: pd.DataFrame) -> "pd.Series[float]":
        """The offsets of some more of the column's values."""
        offsets = _offsets(parts)
        if len(zoned := parts[offsets.notna()]):
            typed = zoned["zone"].str.fullmatch(r"\s*-\d\d?:\d\d") & (zoned["second"] == "")
            ends_later = _clock(zoned).dt.total_seconds() < -offsets.dropna()
            self.all_typed &= bool((typed & (zoned.get("iso", "") == "") & ends_later).all())
            self.too_far_west |= bool((offsets < WESTMOST).any())
            self.seen = True
        return offsets.where(offsets <= EASTMOST)

    @property
    def are_periods(self) -> bool:
        return self.too_far_west or (self.seen and self.all_typed)


def parse_times(column: "pd.Series[str]", day_first: bool = False) -> "pd.Series[pd.Timestamp]":
    """Read a column of dates and times, leaving their zones aside."""
    return parse_stamps(column, day_first)["time"]


def parse_stamps(column: "pd.Series[str]", day_first: bool = False, bare: bool = True) -> pd.DataFrame:
    """Read a column of dates and times into stamps. The time is NaT where a value is no date."""
    endings = {form: _Endings() for form in ((*FORMS, *BARE_FORMS) if bare else FORMS)}
    times, offsets = np.empty(len(column), "datetime64[s]"), np.empty(len(column))
    timed, forms = np.empty(len(column), bool), np.empty(len(column), np.int8)
    for batch in slices(len(column), column.array.nbytes * _WORKING_COPIES):
        positions, distinct = column.iloc[batch].factorize()
        read = _read_stamps(pd.Series(distinct, dtype="str"), endings, day_first, bare)
        times[batch], offsets[batch], timed[batch], forms[batch] = (part[positions] for part in read)
    for number, ending in enumerate(endings.values()):
        if ending.are_periods:
            offsets[forms == number] = math.nan
    return _stamps(times, offsets, timed, column.index)


def _read_stamps(
    values: "pd.Series[str]", endings: dict[str, _Endings], day_first: bool, bare: bool
) -> tuple[Times, Floats, Bools, Ints]:
    """Each value's time and offset, whether it has a clock reading, and the number of its form among the `endings`."""
    values = values.str.replace("[\u00a0\u202f]", " ", regex=True)
    times, offsets = np.full(len(values), "NaT", "datetime64[s]"), np.full(len(values), math.nan)
    timed, forms = np.zeros(len(values), bool), np.full(len(values), -1)
    for number, (form, ending) in enumerate(endings.items()):
        if len(values) and len(parts := _parts(values, form)):
            if form == DAY_OR_MONTH_FIRST and not day_first:
                parts = parts.rename(columns={"day": "month", "month": "day"})
            times[parts.index], offsets[parts.index], forms[parts.index] = (
                _moments(parts),
                ending.offsets(parts),
                number,
            )
            if "hour" in parts:
                timed[parts.index] = parts["hour"] != ""
            values = values.drop(parts.index)
    if bare and len(values):
        for pattern, seconds, epoch, offset in (
            (EXCEL_SERIAL, 86_400, EXCEL_EPOCH, math.nan),
            (r"\d{9,10}(?:\.\d+)?", 1, pd.Timestamp(0), 0),
            (r"\d{13}", 0.001, pd.Timestamp(0), 0),
        ):
            if len(counts := values[values.str.fullmatch(pattern)].str.replace(",", ".").astype(float)):
                elapsed = (counts * seconds).round().astype("int64").astype("timedelta64[s]")
                times[counts.index], offsets[counts.index] = elapsed + epoch.as_unit("s"), offset
                timed[counts.index] = (counts % 1 != 0) | (pattern != EXCEL_SERIAL)
    return times, offsets, timed, forms


def are_dates(clocks: Times, has_zones: bool) -> bool:
    """Whether the times of one column are really dates, which databases write as their midnights.

    Midnights that name their zone are taken for moments, unless there are several different ones.
    """
    batches = (clocks[batch] for batch in slices(len(clocks), clocks.nbytes))
    all_midnight = all((batch == batch.astype("datetime64[D]")).all() for batch in batches)
    return all_midnight and (not has_zones or len(np.unique(clocks)) >= _MIDNIGHTS)


def _stamps(times: Times, offsets: Floats, timed: Bools, index: "pd.Index[int]") -> pd.DataFrame:
    """A date is in no zone, so its place in `offsets` is emptied."""
    is_known = ~np.isnat(times)
    timed = timed & is_known
    timed &= not are_dates(times if timed.all() else times[timed], not np.isnan(offsets).all())
    offsets[~timed] = math.nan
    offset = no_offsets(index) if np.isnan(offsets).all() else number_column(offsets, index)
    whole_day = pd.Series(is_known & ~timed, index, copy=False)
    return pd.DataFrame({"time": number_column(times, index), "offset": offset, "whole_day": whole_day}, copy=False)


def no_offsets(index: "pd.Index[int]") -> "pd.Series[float]":
    """The offsets of times that name no zone. They take no memory."""
    return pd.Series(np.broadcast_to(math.nan, len(index)), index, copy=False)


def _clock_readings(values: "pd.Series[str]") -> pd.DataFrame:
    """The `clock` and the `offset` of the values that are only a time of day."""
    positions, distinct = values.factorize()
    parts, endings = _parts(pd.Series(distinct, dtype="str"), f"^{CLOCK}{ZONE}$"), _Endings()
    readings = pd.DataFrame({"clock": _clock(parts).astype("timedelta64[s]"), "offset": endings.offsets(parts)})
    if endings.are_periods:
        readings["offset"] = math.nan
    return readings.reindex(positions).set_axis(values.index).dropna(subset="clock")


def iso(times: "pd.Series[pd.Timestamp]") -> "pd.Series[str]":
    """The times in ISO 8601, with no clock at midnight, and "" for NaT."""
    written = pd.Series(times.to_numpy(dtype="datetime64[s]").astype(str), index=times.index, dtype="str")
    return written.str.removesuffix("T00:00:00").mask(times.isna(), "")


def zoned_iso(stamps: pd.DataFrame) -> "pd.Series[str]":
    """The stamps in ISO 8601, each with its zone if it has one."""
    written, zoned = iso(stamps["time"]), stamps.dropna(subset=["time", "offset"])
    suffixes = zoned["offset"].map({offset: suffix_of(offset) for offset in zoned["offset"].unique()})
    written[zoned.index] = zoned["time"].to_numpy(dtype="datetime64[s]").astype(str) + suffixes.to_numpy(dtype=str)
    return written


def holds_dates(column: "pd.Series[str]") -> bool:
    """Whether most of a column's values are written as dates."""
    values = sample(column, 100)
    return sum(len(value) < 60 and bool(_ANY_FORM.match(value.lower())) for value in values) > len(values) / 2


def holds_day_numbers(name: str, column: "pd.Series[str]") -> bool:
    """Whether a column holds Excel's serial numbers or the like of 20240315, under a name that says "date"."""
    if not (_DATE_NAME.search(name) or column_names.key(name) in _DAY_NAMES):
        return False
    values = sample(column, 100)
    return bool(values.str.fullmatch(rf"{EXCEL_SERIAL}|(?:19|2[01])\d\d[01]\d[0-3]\d").sum() > len(values) / 2)


@dataclass
class Calendar:
    """Reads one table's date columns, and settles whether day or month comes first."""

    table: Table
    asked: bool | None  # the user's answer
    remembered: bool | None = None  # from a saved mapping
    day_first: bool | None = None  # what was settled, if anything had to be
    notices: list[str] = field(default_factory=list)
    short_years: set[str] = field(default_factory=set)  # the columns of which that has been said

    def stamps(self, columns: list[str]) -> pd.DataFrame:
        """Each row's time from the first column that gives one; a column of clock readings adds the time of day."""
        rows = self.table.rows
        parsed, clocks = [], []
        for column in columns:
            values = rows[column]
            parsed.append(parse_stamps(values, self._order(column)))
            is_unread = parsed[-1]["time"].isna().to_numpy() & is_filled(values, NO_VALUE).to_numpy()
            unread = values[is_unread].reset_index(drop=True)
            positions = np.flatnonzero(is_unread)
            if len(columns) > 1 and len(unread):
                clock = _clock_readings(unread)
                clocks.append(clock.set_axis(pd.Index(positions[clock.index])))
                unread = unread.drop(clock.index)
            if len(unread):
                self.notices.append(
                    f"{self.table.name}: {counted(len(unread), 'value')} in column {column} gave no date, such as "
                    f"“{unread.iloc[0][:40]}” on line {rows.index[positions[unread.index[0]]]}. Their rows were loaded "
                    "without them."
                )
        times, offsets = np.full(len(rows), "NaT", "datetime64[s]"), np.full(len(rows), math.nan)
        timed = np.zeros(len(rows), bool)
        for stamps in reversed(parsed):
            is_known = stamps["time"].notna().to_numpy()
            np.copyto(times, stamps["time"].to_numpy(), where=is_known)
            np.copyto(offsets, stamps["offset"].to_numpy(), where=is_known)
            np.copyto(timed, ~stamps["whole_day"].to_numpy(), where=is_known)
        lacks_clock = times == times.astype("datetime64[D]") if clocks else timed
        for clock in reversed(clocks):
            clock = clock[lacks_clock[clock.index]]
            times[clock.index] += clock["clock"].to_numpy()
            offsets[clock.index] = np.where(clock["offset"].isna(), offsets[clock.index], clock["offset"])
            timed[clock.index], lacks_clock[clock.index] = True, False
        return _stamps(times, offsets, timed, rows.index)

    def as_iso(self, column: str, zoned: bool) -> "pd.Series[str]":
        """The column with its dates in ISO 8601 and any other value as written."""
        values = self.table.rows[column]
        stamps = parse_stamps(values, self._order(column), bare=holds_day_numbers(column, values))
        return (zoned_iso(stamps) if zoned else iso(stamps["time"])).where(stamps["time"].notna(), values)

    def _evidence(self, column: str) -> tuple[set[bool], "pd.Series[str]"]:
        """The orders that the column's values prove, and the first values that could be read both ways."""
        cells = self.table.rows[column]
        proven, doubtful = set[bool](), cells.head(0)
        for batch in (cells.iloc[rows] for rows in slices(len(cells), cells.array.nbytes * _WORKING_COPIES)):
            if len(values := batch[batch.str.match(r"[0-9][0-9]?[-/.]")].drop_duplicates()):
                orders, either = self._evidence_in(column, values)
                proven, doubtful = proven | orders, doubtful if len(doubtful) else either
        return proven, doubtful

    def _evidence_in(self, column: str, values: "pd.Series[str]") -> tuple[set[bool], "pd.Series[str]"]:
        parts = _parts(values, DAY_OR_MONTH_FIRST)
        if len(short := parts.index[parts["year"].str.len() == 2]) and column not in self.short_years:
            self.short_years.add(column)
            self.notices.append(
                f"{self.table.name}: two-digit years in column {column}, as in “{values[short[0]]}”, were read as "
                f"{1900 + CENTURY_PIVOT} to {1999 + CENTURY_PIVOT}."
            )
        first, second = _number(parts, "day", 0), _number(parts, "month", 0)
        may_be_month = first.between(1, 12), second.between(1, 12)
        proofs = {True: first.between(13, 31) & may_be_month[1], False: second.between(13, 31) & may_be_month[0]}
        doubtful = parts.index[may_be_month[0] & may_be_month[1] & (first != second)]
        return {order for order, proof in proofs.items() if proof.any()}, values.loc[doubtful]

    def _order(self, column: str) -> bool:
        proven, doubtful = self._evidence(column)
        if len(proven) == 1:
            (order,) = proven
            if self.asked not in (None, order):
                first = "day" if order else "month"
                self.notices.append(
                    f"{self.table.name}: the dates in {column} only fit {first} first, and were read so."
                )
        elif not proven and doubtful.empty:
            return False
        elif self.asked is not None:
            order = self.asked
        else:
            others = (other for other in self.table.columns if holds_dates(self.table.rows[other]))
            around = proven.union(*(self._evidence(other)[0] for other in others))
            if not around and self.remembered is not None:
                around = {self.remembered}
            if len(around) != 1:
                shown = doubtful if len(doubtful) else self.table.rows[column][lambda values: values != ""]
                cause = (
                    "mixes day-first and month-first dates" if proven else "does not show whether day or month is first"
                )
                raise AmbiguousDateError(
                    f"Column {column} of {self.table.name} {cause}, as in “{shown.iloc[0]}” on line {shown.index[0]}."
                )
            (order,) = around
        self.day_first = order
        return order
