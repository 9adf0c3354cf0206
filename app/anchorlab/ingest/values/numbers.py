"""Write numbers with a decimal point and no grouping. Whatever is not a number stays as it is."""

import re
import unicodedata
from decimal import Decimal

import pandas as pd
import pyarrow.compute as pc

from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.core.records.merge import is_in
from anchorlab.core.records.spool import by_batches, in_arrow, text_column
from anchorlab.ingest.source.table import Table, sample

NUMBER = r"[<>≤≥]?=? ?[-+]?\d[\d.,]*"
MEASUREMENT = rf"{NUMBER} ?(?:[^\s\d]{{1,12}}(?: \S{{1,3}})?)?"  # perhaps with a unit or a flag
_SIGN = r"(?:[<>≤≥]=? ?)?[-+−]?"
_SPACES = "[ \u00a0\u202f']"
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"
EITHER = re.compile(rf"{_SIGN}[1-9]\d{{0,2}},\d{{3}}")
DECIMAL_COMMA = re.compile(rf"{_SIGN}(?:\d+|{_GROUPED % '[.]'}|{_GROUPED % _SPACES}),\d+(?:[eE][-+]?\d+)?")
DECIMAL_POINT = re.compile(rf"{_SIGN}(?:\d+\.\d+|(?:{_GROUPED % ','}|{_GROUPED % _SPACES})(?:\.\d+)?)")
_NEGATIVE = re.compile(r"−\d+")
_SURE_POINT = rf"{_SIGN}(?:\d+\.(?:\d\d?|\d{{4,}})|0\.\d+|\d{{4,}}\.\d+)"
_POINT_GROUPED = _SIGN + _GROUPED % "[.]"
_SUFFIX = r"(?: ?[A-DF-Za-df-zµμ%°*(!↑↓]| [Ee]| ?/[A-Za-zµμ]).{0,24}"  # a unit or a flag, but no exponent
_BEFORE_SUFFIX = rf"^({_SIGN}\d+(?:[.,' ]\d+)+)({_SUFFIX})$"


def _in_plain_digits(values: "pd.Series[str]") -> "pd.Series[str]":
    """The values without an exponent or full-width digits."""
    odd = values[values.str.fullmatch(r"-?\d(?:[.,]\d+)?[eE][-+]\d\d|[０-９][０-９．]*")].unique()
    plain = {value: unicodedata.normalize("NFKC", value).replace(",", ".") for value in odd}
    plain |= {value: format(Decimal(number), "f") for value, number in plain.items() if "e" in number.lower()}
    return values.map(plain).astype("str").fillna(values) if plain else values


def with_decimal_point(table: Table, column: str, notices: list[str]) -> "pd.Series[str]":
    """A column with its numbers in plain form. A unit or a flag after a number stays: `7,5 H` is `7.5 H`."""
    cells = table.rows[column]
    written = pd.Series(cells.unique(), dtype="str")
    values = _in_plain_digits(written)
    suffixes = values.str.extract(_BEFORE_SUFFIX)[1].fillna("") if values.str.match(_BEFORE_SUFFIX).any() else None
    numbers = values if suffixes is None else values.str.replace(_BEFORE_SUFFIX, r"\1", regex=True)
    odd = numbers[numbers.str.contains(rf"\d(?:,|{_SPACES})\d|^−\d")].unique()
    doubtful = {number for number in odd if EITHER.fullmatch(number)}
    commas = {number for number in odd if DECIMAL_COMMA.fullmatch(number)} - doubtful
    points = {number for number in odd if DECIMAL_POINT.fullmatch(number) or _NEGATIVE.fullmatch(number)} - doubtful
    has_points = any("," in number for number in points) or bool(numbers.str.fullmatch(_SURE_POINT).any())
    # 152.000 is a thousand times 152 where other numbers have decimal commas, and 1.520.000 says so by itself.
    grouped = numbers[numbers.str.fullmatch(_POINT_GROUPED)]
    if len(grouped) and not has_points and (commas or (grouped.str.count(r"\.") > 1).any() or _has_commas(table)):
        commas |= set(grouped)
    if not has_points and (commas or table.decimal_comma):
        commas |= doubtful
    elif not commas and (has_points or (doubtful and _has_points(table))):
        points |= doubtful
    elif doubtful:
        shown = cells[is_in(cells, written[numbers.isin(doubtful)])]
        notices.append(
            f"{table.name}: in column {column}, the comma of “{shown.iloc[0]}” on line {shown.index[0]} could mark "
            f"decimals or thousands, so {counted(len(shown), 'such value')} stayed as text. Write them without a comma."
        )
    plain = {number: _plain(number, False) for number in points} | {number: _plain(number, True) for number in commas}
    if plain:
        numbers = numbers.map(plain).astype("str").fillna(numbers)
        values = numbers if suffixes is None else numbers + suffixes
    changed = values != written
    if not changed.any():
        return cells
    old, new = in_arrow(written[changed]), in_arrow(values[changed])

    def rewritten(some: "pd.Series[str]") -> "pd.Series[str]":
        return text_column([pc.coalesce(new.take(pc.index_in(in_arrow(some), old)), in_arrow(some))], some.index)

    return by_batches(rewritten, cells)


def _has_commas(table: Table) -> bool:
    """Whether a file with semicolons writes decimal commas in any column."""
    samples = (sample(table.rows[column], 300) for column in table.columns)
    return table.decimal_comma and any(values.str.fullmatch(r"-?\d+,\d\d?").any() for values in samples)


def _has_points(table: Table) -> bool:
    """Whether the table writes decimal points in any column, and decimal commas in none."""
    cells = pd.concat([sample(table.rows[column], 300) for column in table.columns])
    return bool(cells.str.fullmatch(r"-?\d+\.\d\d?").any() and not cells.str.fullmatch(r"-?\d+,\d\d?").any())


def lone_number(value: str) -> str:
    """A value in plain form, where there is no column to settle what its comma means."""
    if suffixed := re.match(_BEFORE_SUFFIX, value):
        return lone_number(suffixed[1]) + suffixed[2]
    if EITHER.fullmatch(value):
        raise UserError(f"The comma of “{value}” could mark decimals or thousands. Write it without a comma.")
    comma = bool(DECIMAL_COMMA.fullmatch(value))
    return _plain(value, comma) if comma or DECIMAL_POINT.fullmatch(value) or _NEGATIVE.fullmatch(value) else value


def _plain(number: str, decimal_comma: bool) -> str:
    ungrouped = re.sub(rf"(?<=\d)(?:{'[.]' if decimal_comma else ','}|{_SPACES})", "", number)
    return ungrouped.replace(",", ".").replace("−", "-")
