"""Settle the rows that an import has more than once, as exports of overlapping periods and tables of stays do."""

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.prose import counted, in_series
from anchorlab.core.records.attributes import last_filled, owners_of, with_further_rows
from anchorlab.core.records.merge import comparable, with_digests
from anchorlab.core.records.spool import batches_of, kept
from anchorlab.core.records.tables import IDS
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import NO_VALUE, first_filled

_SEXES = {"male": "m", "female": "f"}


def counted_as(rows: pd.DataFrame, columns: tuple[str, ...]) -> Ints:
    """For each row, the position of the row that it counts as: itself, or its copy in another `file`.

    A row so counts as often as in the file that has it most, which is what importing the files one after another
    gives: two identical rows in one file are two records.
    """
    positions = np.arange(len(rows), dtype=np.int32)
    if rows["file"].nunique() < 2:
        return positions
    compared = [name for name in columns if name != "whole_day"]
    key = [name for name in compared if name not in ("text", "description", "value")]
    suspects = _may_repeat(rows[key])  # spares comparing nearly all of the text
    rows = with_digests(kept(rows, suspects)).assign(position=positions[suspects])
    if "description" in columns:
        # Files differ in whether they name their codes.
        described = rows["description"].mask(rows["description"] == "")
        names = described.groupby([rows["source"], rows["code"]]).transform("last").fillna("")
        rows = rows.assign(description=first_filled(rows["description"], names), value=comparable(rows["value"]))
        rows = rows.loc[described.notna().sort_values(kind="stable").index]
    kind = rows.groupby(compared, dropna=False, sort=False).ngroup()
    turn = kind.groupby([kind, rows["file"]]).cumcount()
    positions[rows["position"].to_numpy()] = rows["position"].groupby([kind, turn]).transform("last").to_numpy()
    return positions


def _may_repeat(rows: pd.DataFrame) -> Bools:
    """Which rows have the hash of another. That takes 16 bytes a row, where `duplicated` takes 8 for each column."""
    hashes = np.concatenate([pd.util.hash_pandas_object(batch, index=False) for batch in batches_of(rows)])
    in_order = np.sort(hashes)
    return np.asarray(pd.Index(hashes, copy=False).isin(in_order[1:][in_order[1:] == in_order[:-1]]))


def each_value_once(patients: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
    """One row for each person and stay, and further rows for an attribute that has several values.

    A stay whose rows differ in its start or end was spent in several units, and spans them all.
    """
    merged, owners = last_filled(patients), owners_of(patients)
    patients = patients.set_axis(pd.Index(owners))[owners.duplicated(keep=False).to_numpy()]
    names = [name for name in patients.columns if name not in IDS]
    bounds = dict.fromkeys(column_names.ranked(names, column_names.STAY_START), "min")
    bounds |= dict.fromkeys(column_names.ranked(names, column_names.STAY_END), "max")
    is_stay, several, spanned = (merged["visit_id"] != "").to_numpy(), {}, set[int]()
    for name in names:
        values = _different_values(patients[name])
        if name in bounds:
            of_stays = values[is_stay[values.index]]
            spanned.update(of_stays.index[of_stays.index.duplicated()])
            values = pd.concat([values[~is_stay[values.index]], of_stays.groupby(level=0).agg(bounds[name])])
        is_one_of_several = values.index.duplicated(keep=False)
        merged.loc[values.index[~is_one_of_several], name] = values[~is_one_of_several]
        if is_one_of_several.any():
            several[name] = values[is_one_of_several]
    if spanned:
        stays = counted(len(spanned), "stay")
        notices.append(f"For {stays} on several rows, the first start and the last end were taken.")
    if several:
        rows = np.unique(np.concatenate([values.index for values in several.values()]))
        whose = counted(len(rows), "stay" if is_stay[rows].all() else "patient")
        notices.append(f"There is more than one {in_series(list(several), 'or')} for {whose}. Every value was kept.")
    return with_further_rows(merged, several)


def _different_values(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Under each number of the index, the values that mean different things, each as it was last written.

    NA and the like count only where there is nothing else.
    """
    cells = cells[cells != ""]
    if cells.index.is_unique:
        return cells
    is_value = ~cells.isin(NO_VALUE)
    cells = cells[is_value | ~cells.index.isin(cells.index[is_value])]
    meanings = comparable(cells).str.lower()
    if cells.name == "sex":
        meanings = meanings.replace(_SEXES)
    elif cells.name == "age":  # one that is worked out for each row differs in its decimals
        meanings = meanings.str.replace(r"^([2-9]|\d\d+)\.\d+$", r"\1", regex=True)
    return cells.groupby([cells.index, meanings.array], sort=False).last().droplevel(1)
