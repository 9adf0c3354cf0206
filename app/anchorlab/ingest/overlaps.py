"""Rows that several files of one import share, as exports of overlapping periods do."""

import pandas as pd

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
        # Files differ in whether they name their codes, and in whether 5 has passed through floating point.
        described = rows["description"].mask(rows["description"] == "")
        names = described.groupby([rows["source"], rows["code"]]).transform("last").fillna("")
        values = rows["value"].str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
        rows = rows.assign(description=first_filled(rows["description"], names), value=values)
        rows = rows.loc[described.notna().sort_values(kind="stable").index]
    kind = rows.groupby(list(columns), dropna=False, sort=False).ngroup()
    turn = kind.groupby([kind, rows["file"]]).cumcount()
    found[rows.index] = pd.DataFrame({"kind": kind, "turn": turn}).duplicated(keep="last")
    return found
