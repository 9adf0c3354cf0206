"""Choose, among a table's columns of dates, those that say when each row was written."""

import numpy as np
import pandas as pd

from anchorlab.core.records.spool import rows_at
from anchorlab.ingest.source.table import NO_VALUE

_SAMPLE_ROWS = 5_000


def dating_columns(rows: pd.DataFrame, dated: list[str], content: list[str], has_time: bool) -> list[str]:
    """Those of the `dated` columns that between them date the notes and codes in the `content` columns.

    A form with several parts, as in REDCap, has a date for each, and a row fills in one part. An export can be sorted
    by part, so the rows are sampled from all over it. `has_time` says that another column already has the role.
    """
    if not dated:
        return []
    sampled = np.random.default_rng(0).choice(len(rows), min(len(rows), _SAMPLE_ROWS), replace=False)
    rows, dated, chosen = rows_at(rows[dated + content], np.sort(sampled)), list(dated), list[str]()
    undated = (rows[content] != "").any(axis=1) if content else pd.Series(True, index=rows.index)
    words = {"note", "entry", "written", *(content[0].split("_") if len(content) == 1 else ())} - {"of"}
    has_date = ~rows[dated].isin(NO_VALUE)
    while dated and undated.any():
        shares = has_date[undated].mean().round(1)
        best = max(dated, key=lambda name: (shares[name] > 0.5 and not words.isdisjoint(name.split("_")), shares[name]))
        dates_only_the_rest = shares[best] > 0 and has_date[best].sum() == has_date[best][undated].sum()
        if (has_time or chosen) and not dates_only_the_rest:
            break
        chosen.append(best)
        undated &= ~has_date[best]
        dated.remove(best)
    return chosen
