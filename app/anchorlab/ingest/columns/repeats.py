"""Settle the rows that an import has more than once, as exports of overlapping periods and tables of stays do."""

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.prose import counted, in_series
from anchorlab.core.records.merge import comparable, with_digests
from anchorlab.core.records.spool import batches_of, kept
from anchorlab.core.records.tables import IDS
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import first_filled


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


def one_row_each(patients: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
    """One row for each person and stay. A stay whose rows differ was spent in several units, and spans them all."""
    values = patients.drop(columns=list(IDS))
    groups = patients[list(IDS)].join(values.mask(values == "")).groupby(list(IDS), sort=False)
    differs, merged = groups.nunique() > 1, groups.last()
    if names := [name for name in values.columns if differs[name].any()]:
        is_stay, rows = merged.index.get_level_values("visit_id") != "", differs.any(axis=1).to_numpy()
        chosen = {name: "first" for name in names if name.startswith("first_")}
        chosen |= dict.fromkeys(column_names.ranked(names, column_names.STAY_START), "min")
        chosen |= dict.fromkeys(column_names.ranked(names, column_names.STAY_END), "max")
        for name, choice in chosen.items():
            merged.loc[is_stay, name] = groups[name].agg(choice)[is_stay]
        noun = "stay" if is_stay[rows].all() else "patient"
        rule = "A stay runs from its first start to its last end; otherwise the" if chosen and noun == "stay" else "The"
        notices.append(
            f"There is more than one {in_series(names, 'or')} for {counted(int(rows.sum()), noun)}. {rule} last value "
            "counts. To keep every value of a column, give it the role of a code or a value."
        )
    return merged.fillna("").reset_index()
