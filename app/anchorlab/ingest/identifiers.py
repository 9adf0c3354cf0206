"""Keeps ids exact, and finds the rows whose id cannot be a patient's."""

import pandas as pd

from anchorlab.ingest import names
from anchorlab.ingest.tables import Table

ROUNDED = r"\d(?:[.,]\d+)?[eE]\+\d\d"


def exact_ids(ids: "pd.Series[str]") -> "pd.Series[str]":
    """Without the `.0` that every id in a column gets when it has passed through floating point."""
    return ids.str.removesuffix(".0") if ids.str.fullmatch(r"|\d{1,15}\.0").all() else ids


def id_faults(table: Table, patients: "pd.Series[str]", visits: "pd.Series[str]") -> "pd.Series[str]":
    """The reason, by line, for each row that cannot be loaded."""
    last = patients.tail(1)
    headers = [names.key(column) for column in table.columns if names.key(column) in names.IDS]
    wordy = patients[~patients.str.contains(r"\d")]
    checks = {
        "It has no patient id.": patients == "",
        "A spreadsheet has rounded its id. Export ids as text.": (
            patients.str.fullmatch(ROUNDED) | visits.str.fullmatch(ROUNDED)
        ),
        "It repeats the header.": wordy.str.lower().str.replace(r"[\W_]", "", regex=True).isin(headers),
        "It is a total, not a patient.": last.str.fullmatch(r"(?i)(?:grand )?(?:totals?|totalt|sum):?"),
    }
    faults = pd.concat([pd.Series(reason, index=found.index[found], dtype="str") for reason, found in checks.items()])
    return faults[~faults.index.duplicated()]
