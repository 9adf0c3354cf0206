"""Keeps ids exact, and finds the rows whose id cannot be a patient's."""

import pandas as pd

from anchorlab.ingest import names
from anchorlab.ingest.tables import Table

ROUNDED = r"\d(?:[.,]\d+)?[eE]\+\d\d"


def exact_ids(ids: "pd.Series[str]") -> "pd.Series[str]":
    """Without the `.0` that every id in a column gets when it has passed through floating point."""
    was_float = ids.str.endswith(".0").any() and ids.str.fullmatch(r"|\d{1,15}\.0").all()
    return ids.str.removesuffix(".0") if was_float else ids


def _rounded(ids: "pd.Series[str]") -> "pd.Series[bool]":
    suspect = ids.str.contains("+", regex=False)
    return ids.str.fullmatch(ROUNDED) if suspect.any() else suspect


def id_faults(table: Table, patients: "pd.Series[str]", visits: "pd.Series[str]") -> "pd.Series[str]":
    """The reason, by line, for each row that cannot be loaded."""
    last = patients.tail(1)
    headers = [names.key(column) for column in table.columns if names.key(column) in names.IDS]
    distinct = pd.Series(patients[patients >= "A"].unique(), dtype="str")
    repeated = distinct[distinct.str.lower().str.replace(r"[\W_]", "", regex=True).isin(headers)]
    checks = {
        "It has no patient id.": patients == "",
        "A spreadsheet has rounded its id. Export ids as text.": _rounded(patients) | _rounded(visits),
        "It repeats the header.": patients.isin(repeated),
        "It is a total, not a patient.": last.str.fullmatch(r"(?i)(?:grand )?(?:totals?|totalt|sum):?"),
    }
    faults = pd.concat([pd.Series(reason, index=found.index[found], dtype="str") for reason, found in checks.items()])
    return faults[~faults.index.duplicated()]
