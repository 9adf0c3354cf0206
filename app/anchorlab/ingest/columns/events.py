"""Make events of a table's rows: codes with their descriptions, values, units and flags."""

import re

import pandas as pd

from anchorlab.core.prose import counted
from anchorlab.core.records.spool import by_batches, kept, repeated
from anchorlab.ingest.columns.by_role import ColumnReader
from anchorlab.ingest.columns.mapping import Role, TableMapping
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import NO_VALUE, first_filled, sample, share_matching, without_placeholders
from anchorlab.ingest.values import icd_codes
from anchorlab.ingest.values.numbers import NUMBER

CODE_LIST = r"[A-Za-z]*\d[\w.]*(?:\s*[,;| ]\s*[A-Za-z]*\d[\w.]*)+"
_PREFIXED = r"^([A-Za-z][\w|-]*):(\S.*)$"  # as i2b2 writes ICD10CM:E11.9
_NO_RESULT = ["___", "@", "9999999"]  # as MIMIC, i2b2 and Epic write it
_I2B2_COMPARISONS = {"L": "<", "LE": "<=", "G": ">", "GE": ">="}


def measured_columns(mapping: TableMapping) -> list[str]:
    """The value columns that go with no code, and so are events named after their column."""
    return [column for column in mapping.having("value") if _owner(mapping, column) is None]


def sources_of(reader: ColumnReader, column: str) -> "pd.Series[str]":
    """The source of each row's code: as the row says it, or else as the mapping does."""
    fallback = column_names.source_name(reader.mapping.sources.get(column, ""))
    if not reader.mapping.having("source", "code_version"):
        return repeated(fallback, reader.table.rows.index)
    written = reader.role("source")
    kind = re.fullmatch(r"(?:icd(?:9|10)?|diagnosis|condition|code|(?=procedure))_?(procedure)?", fallback)
    if kind and reader.mapping.having("code_version"):
        version = reader.role("code_version").str.replace(r"^\D*0?(9|10)(?:\D.*)?$|^.*$", r"\1", regex=True)
        written = first_filled(written, ("icd" + version + ("_procedure" if kind[1] else "")).where(version != "", ""))
    return by_batches(lambda names: _source_names(names, fallback), written)


def events_of(reader: ColumnReader, rows: pd.DataFrame, column: str, wanted: "pd.Series[bool]") -> pd.DataFrame:
    """The events in one code or value column of the wanted rows, which have their ids and times."""
    mapping = reader.mapping
    events = rows.assign(source=sources_of(reader, column))
    if mapping.roles[column] == "value":
        events = events.assign(code=repeated(column, rows.index), value=reader.values(column))
        return kept(events.assign(unit=_unit_of_measured(reader, column)), wanted)
    described, values = _companions(mapping, column, "description"), _companions(mapping, column, "value")
    if column in _other_drug_codes(mapping):
        described = described or _companions(mapping, _main_codes(mapping)[0], "description") or _main_codes(mapping)
    events = events.assign(code=reader.column(column), description=reader.column(next(iter(described), None)))
    if values:
        events = events.assign(value=_result(reader, values))
        for role in ("unit", "flag"):
            written = reader.column(next(iter(_companions(mapping, column, role)), None))
            events[role] = without_placeholders(written, (*NO_VALUE, "@"))  # i2b2's "none"
    events = kept(events, wanted)
    if mapping.having("source"):
        return events.assign(code=icd_codes.with_leading_zeros(events))
    if (
        column_names.key(column) in column_names.PLAIN_CODE
        and share_matching(sample(events["code"], 300), _PREFIXED) > 0.8
    ):
        prefixes = events["code"].str.replace(f"{_PREFIXED}|^.*$", r"\1", regex=True)
        events = events.assign(
            source=first_filled(_source_names(prefixes, ""), events["source"]),
            code=events["code"].str.replace(_PREFIXED, r"\2", regex=True),
        )
    else:
        source = column_names.source_name(mapping.sources.get(column, ""))
        if icd_codes.is_versioned(source):
            events = icd_codes.without_trimmings(events)
        if not values and (not described or re.match("icd|gsn", source)):
            events = _one_code_each(events)
        if source in ("ndc", "gsn"):  # 0 stands for none
            events = kept(events, events["code"].str.strip("0.") != "")
        if icd_codes.is_versioned(source) and not mapping.having("code_version"):
            events = _split_by_version(reader, events, column, source)
    return events.assign(code=icd_codes.with_leading_zeros(events))


def _source_names(written: "pd.Series[str]", fallback: str) -> "pd.Series[str]":
    positions, distinct = written.factorize()
    sources = pd.Series([column_names.source_name(name) if name else fallback for name in distinct], dtype="str")
    return sources.take(positions).set_axis(written.index)


def _other_drug_codes(mapping: TableMapping) -> list[str]:
    """The columns, such as NDC, that give another code for the drug of a row's one main code column."""
    codes = mapping.having("code")
    others = [column for column in codes if column_names.key(column) in column_names.DRUG_CODES]
    return others if len(codes) - len(others) == 1 else []


def _main_codes(mapping: TableMapping) -> list[str]:
    return [column for column in mapping.having("code") if column not in _other_drug_codes(mapping)]


def _owner(mapping: TableMapping, column: str) -> str | None:
    """The code column that a description, a value or a unit goes with: the only one, or the one just before it."""
    codes, columns = _main_codes(mapping), list(mapping.roles)
    if column in mapping.sources:
        return None
    if len(codes) == 1:
        return codes[0]
    return next((name for name in reversed(columns[: columns.index(column)]) if name in codes), None)


def _companions(mapping: TableMapping, code: str, role: Role) -> list[str]:
    return [column for column in mapping.having(role) if _owner(mapping, column) == code]


def _result(reader: ColumnReader, columns: list[str]) -> "pd.Series[str]":
    """Each row's result. Of several columns, the first that has a number gives it, or else the first with words."""
    parts = [reader.values(column) for column in columns]
    if len(parts) == 1:
        return parts[0]
    return by_batches(_best_result, reader.column("tval_char" if "tval_char" in columns else None), *parts)


def _best_result(comparisons: "pd.Series[str]", *given: "pd.Series[str]") -> "pd.Series[str]":
    """Beside a number, i2b2's `comparisons` say how the true value compares with it."""
    parts = [part.mask(part.isin((*NO_VALUE, *_NO_RESULT)), "") for part in given]
    numbers = first_filled(*(part.where(part.str.fullmatch(NUMBER), "") for part in parts))
    if (comparisons != "").any():
        signs = comparisons.map(_I2B2_COMPARISONS).astype("str").fillna("")
        numbers = (signs + numbers).where(numbers != "", "")
    return first_filled(numbers, *parts)


def _unit_of_measured(reader: ColumnReader, column: str) -> "pd.Series[str]":
    """The unit of a column of measurements: in the next column, or in its header, as in "Sodium (mmol/L)"."""
    columns = reader.table.columns
    following = columns[columns.index(column) + 1 :][:1]
    if following and reader.mapping.roles[following[0]] == "unit":
        return without_placeholders(reader.column(following[0]))
    header = reader.table.written_names.get(column, "")
    unit = re.search(r"[(\[]\s*(\S*[/%°]\S*|[CF]|k?g|lbs?|cm|mmHg|kPa)\s*[)\]]$", header)
    return repeated(unit[1] if unit else "", reader.table.rows.index)


def _one_code_each(events: pd.DataFrame) -> pd.DataFrame:
    """A cell can list several codes: `a; b`, or for codes that never hold a comma or a space, `I10, E11`."""
    codes = events["code"]
    listed = codes.str.fullmatch(CODE_LIST) & events["source"].str.match("icd|cpt|atc|gsn")
    if listed.any():
        codes = codes.mask(listed, codes[listed].str.replace(r"[,\s]+", ";", regex=True))
    if not codes.str.contains("[;|]").any():
        return events
    events = events.assign(code=codes.str.split(r"[;|]", regex=True)).explode("code", ignore_index=True)
    return events.assign(code=events["code"].astype("str").str.strip()).query("code != ''")


def _split_by_version(reader: ColumnReader, events: pd.DataFrame, column: str, source: str) -> pd.DataFrame:
    sources = icd_codes.by_version(events, source)
    if len(others := sources[sources != source]):
        reader.notices.append(
            f"{reader.table.name}: column {column} mixes ICD versions, so {counted(len(others), 'code')} went to "
            f"{others.iloc[0]} and the rest to {source}."
        )
    return events.assign(source=sources)
