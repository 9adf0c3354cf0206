"""Read a table's columns by their roles, and remember which were used."""

import pandas as pd

from anchorlab.core.records.spool import repeated
from anchorlab.ingest.columns.mapping import Role, TableMapping
from anchorlab.ingest.source.table import NULLS, Table, are_simple, without_placeholders
from anchorlab.ingest.values.dates import Calendar, holds_dates, holds_day_numbers
from anchorlab.ingest.values.ids import exact_ids
from anchorlab.ingest.values.numbers import with_decimal_point


class ColumnReader:
    """A table with its mapping. A column that it lacks reads as blank."""

    def __init__(self, table: Table, mapping: TableMapping, day_first: bool | None, notices: list[str]) -> None:
        self.table, self.mapping, self.notices = table, mapping, notices
        self.calendar = Calendar(table, day_first, mapping.day_first, short_years=set(table.columns))  # told of later
        self.blank = repeated("", table.rows.index)
        self.used: set[str] = set()

    def column(self, name: str | None) -> "pd.Series[str]":
        """A column as it is written."""
        if name is None:
            return self.blank
        self.used.add(name)
        return self.table.rows[name]

    def role(self, role: Role) -> "pd.Series[str]":
        """The first column that has this role, as it is written."""
        return self.column(next(iter(self.mapping.having(role)), None))

    def ids(self, role: Role) -> "pd.Series[str]":
        """The ids of stays or notes, in which NULL and the like are blank."""
        return exact_ids(without_placeholders(self.role(role))) if self.mapping.having(role) else self.blank

    def values(self, column: str, zoned: bool = False) -> "pd.Series[str]":
        """A column with its dates in ISO 8601, its numbers in plain form, and nothing for NULL."""
        if are_simple(self.column(column)):
            values = self.column(column)
        elif holds_dates(self.column(column)) or holds_day_numbers(column, self.column(column)):
            values = self.calendar.as_iso(column, zoned)
        else:
            values = with_decimal_point(self.table, column, self.notices)
        return without_placeholders(values, NULLS)
