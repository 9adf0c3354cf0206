"""Recognise the tables that hold labels or results, and not records."""

import re
from pathlib import PurePosixPath

from anchorlab.ingest.columns.code_sources import named_source
from anchorlab.ingest.columns.free_text import is_prose
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import Table, sample

_SAMPLE_VALUES = 300


def holds_labels(table: Table) -> bool:
    """Whether this is an answer key or a result, from which a classifier must not learn."""
    others = [column for column in table.columns if column_names.key(column) not in column_names.IDS]
    file_name = column_names.normalise(PurePosixPath(table.name).name)
    called_so = re.search(r"(?:^|_)(?:labels?|gold|truth|verdicts)(?:_|$)", file_name)
    if not (0 < len(others) < len(table.columns) and (called_so or column_names.ranked(others, column_names.LABEL))):
        return False
    if column_names.ranked(others, column_names.OWN_RESULTS):
        return True
    if "data_labels" in file_name:  # REDCap's name for an export with labels for headers
        return False
    # Records with a label beside them are still records; a reviewer's comment is not one.
    records = [column for column in others if not column.startswith(("comment", "remark"))]
    if column_names.ranked(records, column_names.TEXT + column_names.PLAIN_CODE + column_names.PERSONAL):
        return False
    if not called_so and any(map(named_source, records)):
        return False
    return not any(is_prose(sample(table.rows[column], _SAMPLE_VALUES)) for column in records)
