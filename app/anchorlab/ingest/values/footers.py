"""Find the totals, headings, footers and summaries that stand among or below a table's records."""

import re

import numpy as np
import pandas as pd

from anchorlab.core.records.spool import rows_at
from anchorlab.ingest.source.table import NO_VALUE, Table, on_lines

_TOTAL = r"(?:grand |sub-? ?)?(?:totals?|totalt|totaal|sum|summe|gesamt|count|mean|average)"
FOOTER = re.compile(
    rf"{_TOTAL}(?:$|\W*[:=,;]|\s+\d| (?:rows|records|patients|number|for)\b)"
    r"|\(?\d[\d,. ]* (?:rows?|records?|patients?|results?)(?:\(s\))?(?: \w+)?[.)]*$"
    r"|(?:report )?(?:printed|exported|generated|extracted|created|run)(?: (?:by|on|at|from|date)\b|:| \d)"
    r"|(?:completed|checked|prepared|compiled|signed|audited|approved|reviewed|updated) (?:by|on)\b"
    r"|\W*end of (?:report|file|export|data|list)|page \d+(?: of \d+)?$|completion time:|confidential\b|©"
    r"|(?:trailer|eof|exported|printed|median)$",
    re.IGNORECASE,
)
ORDINARY_ID = "[^ :]*[0-9][^ :]*"  # pandas leaves Arrow for the slower `re` if a pattern has \\s or \\w
_LAST_ROWS = 10  # among which a footer can be told by its other cells too
_SUMMARY_ROWS = 40
_COUNT = re.compile(r"[\d.,]+ ?%?")


def footers(table: Table, patients: "pd.Series[str]") -> list[int]:
    """The lines of the totals, headings and footers that stand among or below a table's rows."""
    ordinary = patients.str.fullmatch(ORDINARY_ID)
    odd = patients[~ordinary & ~patients.isin(NO_VALUE)]
    lines = set(odd.index[odd.isin([written for written in odd.unique() if FOOTER.match(written)])])
    alone = odd.index[:0]
    if len(odd) and len(table.columns) > 1:
        alone = odd.index[(on_lines(table.rows, odd.index) != "").sum(axis=1) == 1]
    judged = ordinary.to_numpy()[~ordinary.index.isin([*lines, *alone])]
    has_rule = len(judged) > 0 and judged[: len(judged) // 2 + 1].mean() > 0.7  # ids have digits and no spaces
    if has_rule:
        lines.update(alone)
    first_ids = rows_at(patients.to_frame(), np.flatnonzero(ordinary)[:1_000]).iloc[:, 0]
    forms = first_ids.str.replace(r"\d+", "0", regex=True).value_counts()
    for line, *cells in reversed(list(table.rows.iloc[max(1, len(table.rows) - _LAST_ROWS) :].itertuples(name=None))):
        filled, patient = [cell for cell in cells if cell], patients[line]
        is_sparse = 2 * len(filled) <= len(cells) + 1 or filled[0] == patient
        unlike_others = has_rule and forms.get(re.sub(r"\d+", "0", patient), 0) <= 1 < forms.max()
        is_remark = bool(re.search(r"[^\W\d]{2}.* [^\W\d]|[^\W\d]{3}.* |:$|^[*†#]+$", patient)) or (
            filled == [patient] and len(cells) > 1
        )
        ends_file = any(re.fullmatch(r"\W*end of (?:file|export)\W*", cell, re.IGNORECASE) for cell in filled)
        if ends_file or (is_sparse and filled and FOOTER.match(filled[0])) or (unlike_others and is_remark):
            lines.add(line)
        elif line not in lines and patient:
            break
    return sorted(lines.union(_second_table(table, ordinary) if has_rule else ()))


def _second_table(table: Table, has_ordinary_id: "pd.Series[bool]") -> list[int]:
    """The lines of a summary below the records: after a gap, under words, and with other kinds of cells."""
    last = has_ordinary_id.tail(_SUMMARY_ROWS)
    for start in last.index[~last & (last.index.to_series().diff() > 1)]:
        above, below = table.rows.loc[: start - 1].tail(10 * _SUMMARY_ROWS), table.rows.loc[start:]
        usual, kinds = set(_kinds_of_cells(above)), _kinds_of_cells(below)
        if len(below) > 1 and usual.isdisjoint(kinds[1:]) and not _have_dates_or_prose(below.iloc[1:]):
            return list(below.index)
    return []


def _kinds_of_cells(rows: pd.DataFrame) -> list[tuple[str, ...]]:
    """Each row with "0" for a number and "a" for any other value."""
    return [tuple(cell and ("0" if _COUNT.fullmatch(cell) else "a") for cell in row) for row in rows.to_numpy()]


def _have_dates_or_prose(rows: pd.DataFrame) -> bool:
    return any(re.search(r"\d[-/.]\w+[-/.]\d|(?:\S+ ){4}", cell) for cell in rows.to_numpy().flat)
