"""Compare, select and merge rows of records."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.records.spool import batches_of, by_batches, kept, rows_at
from anchorlab.core.records.tables import Records


def comparable(values: "pd.Series[str]") -> "pd.Series[str]":
    """The values without a trailing ".0": files differ in whether 5 has passed through floating point."""
    return values.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)


def digest(text: str) -> str:
    """A short stand-in by which a long text is compared."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def with_digests(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with a digest for any `text`, because pandas copies all that it compares."""
    if "text" not in rows:
        return rows
    return rows.assign(text=by_batches(lambda texts: texts.map(digest).astype("str"), rows["text"]))


def distinct(*parts: pd.DataFrame, keep: Literal["first", "last"] = "first") -> pd.DataFrame:
    """The different rows of frames that have the same columns, in order. Little more than those is held."""
    gathered, compacted = [], 0
    for batch in (batch for part in parts for batch in batches_of(part)):
        gathered.append(batch.drop_duplicates(keep=keep))
        if len(gathered) > 1 and sum(map(len, gathered)) > 2 * compacted:
            gathered = [pd.concat(gathered, ignore_index=True).drop_duplicates(keep=keep)]
            compacted = len(gathered[0])
    rows = pd.concat(gathered, ignore_index=True)
    return rows.drop_duplicates(keep=keep, ignore_index=True) if len(gathered) > 1 else rows


def among(rows: pd.DataFrame, others: pd.DataFrame) -> Bools:
    """Which rows equal one of the others, in the columns that `rows` has."""
    if rows.empty or others.empty:
        return np.zeros(len(rows), bool)
    joined = rows.merge(others[rows.columns].drop_duplicates(), how="left", indicator=True)
    return np.asarray(joined["_merge"] == "both")


def is_in(values: "pd.Series[str]", others: "pd.Series[str]") -> Bools:
    """Which values are among the others. pandas' own `isin` converts the others one by one."""
    return np.asarray(pc.is_in(*(pa.array(column.array, pa.large_string()) for column in (values, others))))


def pair_up(left: pd.DataFrame, right: pd.DataFrame, columns: Sequence[str]) -> tuple[Ints, Ints]:
    """Match rows that are equal in these columns, one to one and in order. Returns their positions on each side."""
    if left.empty or right.empty:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    both = pd.concat([with_digests(side[list(columns)]) for side in (left, right)], ignore_index=True)
    group = both.groupby(list(columns), dropna=False, sort=False).ngroup()
    sides = (group.iloc[: len(left)], group.iloc[len(left) :])
    left_keys, right_keys = ((side * len(both) + side.groupby(side).cumcount()).to_numpy() for side in sides)
    _, in_left, in_right = np.intersect1d(left_keys, right_keys, assume_unique=True, return_indices=True)
    return in_left, in_right


def without_retracted(records: Records) -> Records:
    """The records without the notes and events that their own `retractions` name."""
    if records.retractions.empty:
        return records
    notes, events = (
        kept(rows, ~retracted(rows, records.retractions, id_column)).reset_index(drop=True)
        for rows, id_column in ((records.notes, "note_id"), (records.events, "event_id"))
    )
    return replace(records, notes=notes, events=events)


def retracted(rows: pd.DataFrame, retractions: pd.DataFrame, id_column: str) -> Bools:
    """Which notes (by `note_id`) or events (by `event_id`) the retractions name."""
    named = retractions[retractions[id_column] != ""]
    for_anyone = np.array(is_in(rows[id_column], named[id_column][named.patient_id == ""]))
    suspects = np.flatnonzero(is_in(rows[id_column], named[id_column]))
    for_anyone[suspects] |= among(rows_at(rows[["patient_id", id_column]], suspects), named)
    return for_anyone


def only_rows(records: Records, rows: pd.DataFrame) -> Records:
    """The records of these patients or, if `rows` also has a visit_id column, of these stays."""
    key = list(rows.columns)
    describes_person = (records.patients.visit_id == "") & records.patients.patient_id.isin(rows.patient_id)
    patients = records.patients[describes_person | among(records.patients[key], rows)]
    notes, events = (kept(part, among(part[key], rows)) for part in (records.notes, records.events))
    return Records(*(part.reset_index(drop=True) for part in (patients, notes, events, records.hierarchy)))


def has_stays(records: Records) -> bool:
    """Whether there are both person and stay ids. A table with only a stay id gives it as both."""
    parts = (records.patients, records.notes, records.events)
    return any(((part.visit_id != "") & (part.visit_id != part.patient_id)).any() for part in parts)
