"""Convert patients' attributes between the table that `Records` has and the JSON that the log of imports holds.

An attribute can have several values for one person or stay. The table gives those after the first on further rows with
the same ids, and the JSON gives them all in a list.
"""

import json
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from anchorlab.core.records.tables import IDS, table

PACKED_COLUMNS = (*IDS, "attributes")
_BETWEEN_VALUES = "\0"  # which no stored text holds


def owners_of(patients: pd.DataFrame) -> "pd.Series[int]":
    """For each row, the number of its person or stay, counted in order of appearance."""
    return patients.groupby(list(IDS), sort=False).ngroup()


def with_further_rows(patients: pd.DataFrame, several: Mapping[str, "pd.Series[str]"]) -> pd.DataFrame:
    """A table with a row for each person and stay, and below those the rows that their further values need.

    `several` gives, by attribute, all the values of those that have several, under the number of their row.
    """
    if not several:
        return patients
    patients, further = patients.copy(), {}
    for name, values in several.items():
        turn = values.groupby(level=0).cumcount().to_numpy()
        patients.loc[values.index[turn == 0], name] = values[turn == 0]
        further[name] = values.set_axis(pd.MultiIndex.from_arrays([values.index, turn]))[turn > 0]
    rows = pd.concat(further, axis=1).sort_index().droplevel(1)
    return table(tuple(patients.columns), pd.concat([patients, rows.join(patients[list(IDS)])]))


def packed_patients(patients: pd.DataFrame) -> pd.DataFrame:
    """Patients as the log holds them: a row for each person and stay, with all the attributes in one column of JSON."""
    names, patients = sorted(patients.columns.difference(list(IDS))), _with_lists(patients)
    if not names or patients.empty:
        return table(PACKED_COLUMNS, patients[list(IDS)].assign(attributes="{}"))
    lines = patients[names].to_json(orient="records", lines=True).split("\n")[:-1]
    return table(PACKED_COLUMNS, patients[list(IDS)].assign(attributes=lines))


def _with_lists(patients: pd.DataFrame) -> pd.DataFrame:
    is_further = patients.duplicated(list(IDS))
    if not is_further.any():
        return patients
    owners, folded = owners_of(patients), patients[~is_further].reset_index(drop=True)
    for name in patients.columns.difference(list(IDS)):
        if (is_filled := is_further & (patients[name] != "")).any():
            cells: list[Any] = folded[name].tolist()
            several: dict[int, dict[str, None]] = {}
            for owner, value in zip(owners[is_filled].tolist(), patients[name][is_filled].tolist(), strict=True):
                several.setdefault(owner, dict.fromkeys(filter(None, [cells[owner]])))[value] = None
            for owner, values in several.items():
                cells[owner] = list(values) if len(values) > 1 else next(iter(values))
            folded[name] = pd.Series(cells, dtype=object)
    return folded


def unpacked_patients(packed: pd.DataFrame) -> pd.DataFrame:
    """The reverse of `packed_patients`. What a later row gives for an attribute replaces what an earlier one gave."""
    rows = json.loads(f"[{','.join(packed.attributes.tolist())}]")
    listed = set[str]()
    for position in np.flatnonzero(packed.attributes.str.contains('":[', regex=False)).tolist():
        lists = {name: values for name, values in rows[position].items() if isinstance(values, list)}
        rows[position] |= {name: _BETWEEN_VALUES.join(values) for name, values in lists.items()}
        listed |= lists.keys()
    attributes = pd.DataFrame(rows, index=packed.index)
    patients = table((*IDS, *sorted(attributes.columns)), packed[list(IDS)].join(attributes))
    if patients.duplicated(list(IDS)).any():
        patients = last_filled(patients)
    return with_further_rows(
        patients, {name: patients[name].str.split(_BETWEEN_VALUES).explode().astype("str") for name in listed}
    )


def last_filled(patients: pd.DataFrame) -> pd.DataFrame:
    """One row for each person and stay, with the last value of each attribute that is not blank."""
    values = patients.drop(columns=list(IDS))
    filled = patients[list(IDS)].join(values.mask(values == ""))
    return filled.groupby(list(IDS), sort=False).last().fillna("").reset_index()


def unpacked_values(lines: Iterable[str]) -> list[dict[str, str]]:
    """What `unpacked_patients` does, for the JSON of a single person or stay: the values on each of its rows."""
    merged: dict[str, list[str]] = {}
    for line in lines:
        for name, value in json.loads(line).items():
            if value or name not in merged:
                merged[name] = value if isinstance(value, list) else [value]
    names = sorted(merged)
    rows = zip_longest(*(merged[name] for name in names), fillvalue="")
    return [dict(zip(names, row, strict=True)) for row in rows] or [{}]
