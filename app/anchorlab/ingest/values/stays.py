"""Give a diagnosis that has no date that of its stay."""

import pandas as pd

from anchorlab.core.prose import counted
from anchorlab.core.records.spool import kept, number_column
from anchorlab.core.records.tables import IDS
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import first_filled
from anchorlab.ingest.values.dates import parse_stamps

_DIAGNOSIS_SOURCES = ("icd", "icd9", "icd10", "diagnosis", "condition", "drg")


def first_attribute(patients: pd.DataFrame, names: tuple[str, ...]) -> "pd.Series[str]":
    """On each row, the first value among the attributes that have one of these names."""
    blank = pd.Series("", index=patients.index, dtype="str")
    return first_filled(blank, *(patients[name] for name in column_names.ranked(list(patients.columns), names)))


def undated_diagnoses(events: pd.DataFrame) -> pd.DataFrame:
    """The ids of each diagnosis that names its stay but has no date."""
    is_undated = events["time"].isna() & (events["visit_id"] != "") & events["source"].isin(_DIAGNOSIS_SOURCES)
    return kept(events[list(IDS)], is_undated)


def with_stay_dates(events: pd.DataFrame, patients: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
    """The events, with each undated diagnosis at the end of its stay or, if that is unknown, at its start.

    Diagnoses are coded at discharge, so an earlier time would let a score see what nobody yet knew.
    """
    undated = undated_diagnoses(events)
    if undated.empty:
        return events
    stamps = parse_stamps(first_attribute(patients, column_names.STAY_END + column_names.STAY_START))
    stays = stamps.join(patients[list(IDS)]).dropna(subset="time").sort_values("time")
    stays = stays.drop_duplicates(list(IDS), keep="last").set_index(list(IDS))
    dated = undated.join(stays, on=list(IDS)).dropna(subset="time")
    if len(dated) < len(undated):
        notices.append(
            f"These files give no date for {counted(len(undated) - len(dated), 'diagnosis code')}. A code takes the "
            "date of its stay once the cohort has the table of stays."
        )
    if dated.empty:
        return events
    notices.append(f"{counted(len(dated), 'diagnosis code')} had no date, and took that of the stay.")
    for name in stamps.columns.intersection(events.columns):
        values = events[name].to_numpy(copy=True)
        values[dated.index] = dated[name].astype(events[name].dtype)
        events = events.assign(**{name: number_column(values, events.index)})
    return events
