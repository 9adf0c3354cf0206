"""Tell, from a column's values, words that someone wrote from measurements and the names of categories."""

import re

import pandas as pd

from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import are_simple, share_matching
from anchorlab.ingest.values.dates import holds_dates
from anchorlab.ingest.values.numbers import MEASUREMENT

JSON = r'[\[{][\[{"].*'
_FREE_TEXT = "(?:^|_)(?:reasons?|complaints?|indications?|problems?|presentation|details|specify|describe)(?:_|$)"
# Their values are names of categories, even in a table too small for any to repeat.
_CATEGORIES = (
    "ward|unit|site|type|status|location|group|class|category|insurance|language|religion|source|destination"
    "|disposition|service|specialty|speciality|department|hospital|residence|occupation|education|event|arm|outcome"
)


def is_prose(values: "pd.Series[str]") -> bool:
    """Whether the values are varied and of several words. Long names of categories repeat, and so are not prose."""
    if values.empty or are_simple(values) or values.str.match(JSON).all() or holds_dates(values):
        return False
    words = values.str.count(r"\s+") + 1
    varied = values.nunique() > len(values) / 4
    return bool(words.mean() >= 12 or (varied and (words.mean() >= 4 or (words.mean() >= 1.5 and words.max() >= 7))))


def is_short_text(column: str, values: "pd.Series[str]") -> bool:
    """Whether the values are a few words that someone typed, which seldom repeat and are not all capitalised."""
    if column_names.key(column) in column_names.PERSONAL or re.search(rf"(?:^|_)(?:{_CATEGORIES})(?:_|$)", column):
        return False
    if values.empty or are_simple(values) or holds_dates(values):
        return False
    if share_matching(values, f"{MEASUREMENT}|{JSON}") > 0.3:
        return False
    is_varied = values.nunique() > len(values) / 2 or values.nunique() > 60
    if is_varied and re.search(_FREE_TEXT, column) and values.str.contains(" ").any():
        return True
    in_sentence_case = values.str.contains(r"[A-Za-z]\S* [a-z]").mean() >= 0.5
    in_capitals = len(values) >= 20 and values.str.contains(r"^[^a-z]+ [^a-z]+ [^a-z]+$").mean() >= 0.5
    return bool(is_varied and (in_sentence_case or in_capitals))
