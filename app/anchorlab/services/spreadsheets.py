"""Write tables that a spreadsheet opens as data, never as formulas."""

import pandas as pd

_FORMULA_START = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that could run as a formula gets a leading apostrophe. Numbers stay numbers."""
    safe = table.apply(defused) if len(table) else table
    safe = safe.set_axis(defused(pd.Series(table.columns, dtype="str")), axis="columns")
    text = safe.to_csv(index=False, lineterminator="\r\n")
    # Without a byte-order mark Excel misreads anything but ASCII; with one, simple scripts misread the header.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def defused(column: pd.Series) -> pd.Series:
    """The cells as `to_csv` writes them."""
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    cells = column.astype("str").fillna("")
    # A spreadsheet set to semicolons starts a new cell after each one, whatever the quotes say.
    cells = cells.str.replace(r"([;\t\r\n][ \"]*)([=+\-@])", r"\1'\2", regex=True)
    return cells.mask(cells.str.contains(_FORMULA_START) & ~cells.str.fullmatch(_NUMBER), "'" + cells)
