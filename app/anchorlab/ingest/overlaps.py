"""Rows that several files of one import share, as exports of overlapping periods do."""

import pandas as pd

from anchorlab.core.growth import comparable
from anchorlab.ingest.tables import first_filled


def repeated(rows: pd.DataFrame, columns: tuple[str, ...]) -> "pd.Series[bool]":
    """Which rows to leave out, so that each counts as often as in the `file` that has it most.

    This is what importing the files one after another gives: two identical rows in one file are two records.
    """
    found = pd.Series(False, index=rows.index)
    if rows["file"].nunique() < 2:
        return found
    key = [name for name in columns if name not in ("text", "description", "value")]
    rows = rows[rows.duplicated(key, keep=False)]  # spares comparing nearly all of the text
    if "description" in columns:
        # Files differ in whether they name their codes.
        described = rows["description"].mask(rows["description"] == "")
        names = described.groupby([rows["source"], rows["code"]]).transform("last").fillna("")
        rows = rows.assign(description=first_filled(rows["description"], names), value=comparable(rows["value"]))
        rows = rows.loc[described.notna().sort_values(kind="stable").index]
    kind = rows.groupby(list(columns), dropna=False, sort=False).ngroup()
    turn = kind.groupby([kind, rows["file"]]).cumcount()
    found[rows.index] = pd.DataFrame({"kind": kind, "turn": turn}).duplicated(keep="last")
    return found
