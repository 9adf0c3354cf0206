"""Keep ids exact, and find the rows whose id cannot be a patient's."""

from dataclasses import replace
from typing import Any

import pandas as pd

from anchorlab.core.prose import counted
from anchorlab.core.records.spool import by_batches
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import NO_VALUE, Table
from anchorlab.ingest.values.footers import ORDINARY_ID, footers

ROUNDED = r"\d(?:[.,]\d+)?[eE]\+\d\d"
NO_ID_REASON = "It has no patient id."
FOOTER_REASON = "It is a footer, a total or a heading, not a patient."
_NO_ID = [value.lower() for value in NO_VALUE if value != "NA"]
_NO_ID += "<na> (null) <null> [null] (blank) (empty) unknown missing tbc tbd nil n/k".split()  # noqa: SIM905
_NO_ID += ["not known", "not recorded", "not available", "no id", "no number"]
_DITTOS = ('"', "''", "“", "”", "〃", "ditto", "same", "as above", "same as above")
_IDS_THAT_SHOW_A_RULE = 5


def exact_ids(ids: "pd.Series[str]") -> "pd.Series[str]":
    """The ids without the `.0` that one gets when it has passed through floating point.

    Each id is judged by itself, so that it is the same in every file. `12,000` and `12.000` may be thousands.
    """
    return by_batches(_exact, ids)


def _exact(ids: "pd.Series[str]") -> "pd.Series[str]":
    if ids.str.startswith("'").any():  # how a number is kept as text in Excel
        ids = ids.str.replace(r"^'(\d+)$", r"\1", regex=True)
    if not (ids.str.endswith((".0", ",0", ".00", ",00"))).any():
        return ids
    return ids.str.replace(r"^(0|-?[1-9]\d{0,14})[.,]00?$", r"\1", regex=True)


def patient_ids(written: "pd.Series[str]") -> "pd.Series[str]":
    """The ids that a column means: the one above for a ditto mark, and only the number of "Lee, Ann [4001]"."""
    if written.str.endswith(("]", ")")).any():
        written = written.str.replace(r"^[^0-9]+[, ][^0-9]+ [(\[]([A-Za-z]*[0-9][^ ]*)[)\]]$", r"\1", regex=True)
    ids = exact_ids(written)
    is_ditto = by_batches(lambda some: some.str.lower().isin(_DITTOS), ids)
    return ids.mask(is_ditto).ffill().fillna("") if is_ditto.any() else ids


def lookalikes(ids: "pd.Series[str]") -> list[str]:
    """A notice if some ids may be one, as when they were typed or a spreadsheet has reformatted one of the files."""
    distinct = pd.Series(ids.unique(), dtype="str")
    numbers = distinct[distinct.str.fullmatch("[0-9]+|[0-9]{1,3}(?:[., \u00a0'][0-9]{3})+")]
    plain = numbers.str.replace(r"^0+|\D", "", regex=True)
    plain = pd.concat([plain, distinct.drop(numbers.index).str.lower().str.replace(" ", "")])
    if not (again := plain[plain.duplicated()]).size:
        return []
    first, second = distinct[plain.index[plain == again.iloc[0]]].iloc[:2]
    return [
        f"{counted(len(again), 'patient id')} differed from another only in leading zeros, separators or capitals, as "
        f"“{first}” and “{second}” do, and stayed apart. If they are one patient, write the id in one way, as text."
    ]


def _rounded(ids: "pd.Series[str]") -> "pd.Series[bool]":
    suspect = ids.str.contains("+", regex=False)
    return ids.str.fullmatch(ROUNDED) if suspect.any() else suspect


def id_faults(table: Table, patients: "pd.Series[str]", visits: "pd.Series[str]") -> "pd.Series[str]":
    """The reason, by line, for each row that cannot be loaded."""
    ordinary = patients.str.fullmatch(ORDINARY_ID)
    odd = patients[~ordinary]
    missing = odd.str.lower().isin(_NO_ID) | odd.str.fullmatch(r"[-–—?.*_/ ]+")
    # R writes NA for no id, but among ids without digits it can be one.
    if (odd[~missing] == "NA").any() and patients[ordinary].nunique() >= _IDS_THAT_SHOW_A_RULE:
        missing |= odd == "NA"
    header_keys = [column_names.key(column) for column in table.columns]
    checks: dict[str, pd.Index[Any]] = {
        FOOTER_REASON: pd.Index(footers(table, patients), dtype="int64"),
        NO_ID_REASON: odd.index[missing],
        "A spreadsheet has rounded its id. Export ids as text.": patients.index[_rounded(patients) | _rounded(visits)],
        "It repeats the header.": odd.index[odd.str.lower().str.replace(r"[\W_]", "", regex=True).isin(header_keys)],
        "It has words in place of an id.": odd.index[odd.str.fullmatch("[^0-9]+ [^0-9]+") & (ordinary.mean() > 0.8)],
    }
    faults = pd.concat([pd.Series(reason, index=lines, dtype="str") for reason, lines in checks.items()])
    return faults[~faults.index.duplicated()]


def filled_down(table: Table, id_columns: list[str]) -> Table:
    """The table with the ids of the row above on each row that has none, as in a sheet that gives them only once."""
    if not id_columns:
        return table
    rows = table.rows.copy(deep=False)
    ends = rows.index.isin(footers(table, patient_ids(rows[id_columns[0]])))
    has_none = rows[id_columns[0]] == ""
    for column in id_columns:
        above = rows[column].mask(has_none & (rows[column] == "") & ~ends)
        rows[column] = above.mask(ends, "").ffill().fillna("").mask(ends, rows[column])
    return replace(table, rows=rows)
