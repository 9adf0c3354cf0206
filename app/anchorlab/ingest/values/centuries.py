"""Settle the century of years that were written with two digits, by the patient's other dates."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, TypeAlias

import pandas as pd

from anchorlab.core.prose import counted
from anchorlab.core.records.tables import Records
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import sample
from anchorlab.ingest.values.dates import CENTURY_PIVOT, parse_times

_SHORT_YEAR = r"(?i)\d\d?(?:[-/.]\d\d?[-/.]|[-/. ]?[a-z]{3,9}[-/. ]?)\d\d(?:$|[ :,])"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_FIRST_YEAR, _LAST_YEAR = 1900 + CENTURY_PIVOT, 1999 + CENTURY_PIVOT  # of a two-digit year, as it was first read
_SHIFTED_YEARS = (2080, 2300)  # where de-identified exports such as MIMIC put their dates

# Gives, by patient id, a time in the middle of the records that the cohort already has.
KnownTimes: TypeAlias = Callable[[], "pd.Series[pd.Timestamp]"]


def has_short_years(column: "pd.Series[str]") -> bool:
    """Whether any of a column's first dates has a year of two digits."""
    return bool(sample(column, 1_000).str.match(_SHORT_YEAR).any())


@dataclass
class ShortYears:
    """The attributes, and the tables of notes and events, whose dates had two-digit years."""

    attributes: set[str] = field(default_factory=set)
    files: set[int] = field(default_factory=set)
    known_times: KnownTimes | None = None

    def settled(self, records: Records, notices: list[str]) -> Records:
        """The records with each such birth in the patient's past, and each other such date near their other dates."""
        if not (self.attributes or self.files):
            return records
        births = column_names.ranked(records.attributes, column_names.BIRTH)
        others = [name for name in records.attributes if name not in births]
        known = self.known_times() if self.known_times else pd.Series(dtype="datetime64[s]")
        known = known[known.dt.year.between(*_SHIFTED_YEARS)]
        full = _dates(records, [name for name in others if name not in self.attributes], self.files, known)
        full = full[full.dt.year.between(*_SHIFTED_YEARS)]
        era = full.dt.year.groupby(level=0).median().astype(float)
        patients, moved = records.patients.copy(), 0
        for name in self.attributes.intersection(others):
            years = _years(patients[name])
            centuries = ((_of(patients, era) - years) / 100).round()
            patients[name], moved = _moved(patients[name], years, centuries), moved + (centuries > 0).sum()
        notes, events = (self._near(rows, era) for rows in (records.notes, records.events))
        records = replace(records, patients=patients, notes=notes, events=events)
        last = _dates(records, others, set(), known).groupby(level=0).max()
        latest = _of(patients, last).fillna(pd.Timestamp(date.today()))
        for name in self.attributes.intersection(births):
            years = _years(patients[name])
            is_later_in_year = patients[name].str.slice(5, 10) > latest.dt.strftime("%m-%d")
            centuries = (latest.dt.year - years - is_later_in_year.astype(int)) // 100
            patients[name], moved = _moved(patients[name], years, centuries), moved + (centuries.abs() > 0).sum()
        exceptions = f", except that {counted(int(moved), 'date')} went to the century that fits the patient's others"
        notices.append(f"Two-digit years were read as {_FIRST_YEAR} to {_LAST_YEAR}{exceptions if moved else ''}.")
        return replace(records, patients=patients)

    def _near(self, rows: pd.DataFrame, era: "pd.Series[float]") -> pd.DataFrame:
        years = rows["time"].dt.year.where(rows["file"].isin(self.files))
        centuries = ((_of(rows, era) - years.where(years.between(_FIRST_YEAR, _LAST_YEAR))) / 100).round().dropna()
        times = rows["time"].copy()
        for count in centuries.unique():
            times[centuries.index[centuries == count]] += pd.DateOffset(years=100 * int(count))
        return rows.assign(time=times)


def _dates(
    records: Records, attributes: list[str], skipped_files: set[int], known: "pd.Series[pd.Timestamp]"
) -> "pd.Series[pd.Timestamp]":
    """The times of notes, events and these attributes, and the known ones, by patient id."""
    patients = records.patients.set_index("patient_id")
    parts = [
        rows[~rows["file"].isin(skipped_files)].set_index("patient_id")["time"]
        for rows in (records.notes, records.events)
    ]
    parts += [parse_times(patients[name][patients[name].str.match(_ISO_DATE)]) for name in attributes]
    dates: pd.Series[pd.Timestamp] = pd.concat([*parts, known] if len(known) else parts).dropna()
    # The first or last day of a far year is often a stand-in for "no end".
    return dates[(dates.dt.year <= _LAST_YEAR) | ~(dates.dt.is_year_start | dates.dt.is_year_end)]


def _of(rows: pd.DataFrame, by_patient: "pd.Series[Any]") -> "pd.Series[Any]":
    return by_patient.reindex(rows["patient_id"]).set_axis(rows.index)


def _years(dates: "pd.Series[str]") -> "pd.Series[float]":
    """The years that can have had two digits; NaN for any other value."""
    years = dates.where(dates.str.match(_ISO_DATE)).str.slice(0, 4).astype(float)
    return years.where(years.between(_FIRST_YEAR, _LAST_YEAR))


def _moved(dates: "pd.Series[str]", years: "pd.Series[float]", centuries: "pd.Series[float]") -> "pd.Series[str]":
    return ((years + 100 * centuries).astype("Int64").astype("str") + dates.str.slice(4)).fillna(dates)
