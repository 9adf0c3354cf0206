"""Work out ages from dates of birth, and leave out those that nobody can have."""

import re

import pandas as pd

from anchorlab.core.prose import counted
from anchorlab.core.records.spool import batches_of
from anchorlab.core.records.tables import IDS
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import first_filled
from anchorlab.ingest.values.dates import parse_times
from anchorlab.ingest.values.stays import first_attribute

OLDEST = 122  # years that anyone is known to have lived
_AGE = re.compile(
    r"^(?:(?:patient|pat|pt|current|admission|admit)_?)?(?:age|alter|alder|edad|âge|leeftijd)(?:_at_|_on_|$)"
)
_NOT_IN_YEARS = re.compile(r"(?:^|_)(?:hours?|hrs?|h|days?|d|weeks?|wks?|w|months?|mos?|mths?|m)$")


def with_ages(
    patients: pd.DataFrame, births: list["pd.Series[pd.Timestamp]"], dated: list[pd.DataFrame], notices: list[str]
) -> pd.DataFrame:
    """The patients with an age in whole years: for a stay at its start, for a person at their last record or death.

    `births`, by patient id, add to those among the attributes. An age never depends on the day of the import.
    """
    if column_names.ranked(list(patients.columns), column_names.BIRTH):
        born = parse_times(first_attribute(patients, column_names.BIRTH))
        births = [*births, born.set_axis(pd.Index(patients["patient_id"]))]
    if births:
        is_further = patients.duplicated(list(IDS))  # such a row has only the further values of other attributes
        ages = _ages(patients, pd.concat(births), dated).mask(is_further, "")
        if "age" in patients or (ages != "").any():
            patients = patients.assign(age=first_filled(patients["age"], ages) if "age" in patients else ages)
    in_years = [name for name in patients.columns if _AGE.search(name) and not _NOT_IN_YEARS.search(name)]
    return patients.assign(**{name: _possible(patients[name], notices) for name in in_years})


def _possible(ages: "pd.Series[str]", notices: list[str]) -> "pd.Series[str]":
    distinct = pd.Series(ages.unique(), dtype="str")
    years = pd.to_numeric(distinct.str.replace(r"(?i) ?y(?:ears?|rs?)?$", "", regex=True), errors="coerce")
    impossible = ages.isin(distinct[(years < 0) | (years > OLDEST)])
    # Under another name than `age`, numbers that are mostly out of range are days, months or a score.
    if not impossible.any() or (ages.name != "age" and 2 * impossible.sum() > (ages != "").sum()):
        return ages
    notices.append(
        f"Left out {counted(int(impossible.sum()), 'age')} below 0 or above {OLDEST}, such as "
        f"{ages[impossible].iloc[0]}. Some exports hide the age of the very old in that way."
    )
    return ages.mask(impossible, "")


def _ages(patients: pd.DataFrame, births: "pd.Series[pd.Timestamp]", dated: list[pd.DataFrame]) -> "pd.Series[str]":
    person = patients["patient_id"]
    start, death = (
        parse_times(first_attribute(patients, names)) for names in (column_names.STAY_START, column_names.DEATH)
    )
    parts = (rows[["patient_id", "time"]] for rows in (*dated, patients.assign(time=start)))
    times = pd.concat(batch.groupby("patient_id")["time"].max() for part in parts for batch in batches_of(part))
    last = times.groupby(level=0).max().reindex(person).set_axis(patients.index)
    moment = start.fillna(last.mask(death < last, death)).fillna(death).dt
    born = births.dropna().groupby(level=0).last().reindex(person).set_axis(patients.index).dt
    before_birthday = moment.month * 100 + moment.day < born.month * 100 + born.day
    return (moment.year - born.year - before_birthday.astype(int)).astype("Int64").astype("str").fillna("")
