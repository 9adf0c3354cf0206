"""Guess each column's role from its name and, where that says nothing, from its values."""

import re
from functools import cached_property

import pandas as pd

from anchorlab.core.records.merge import distinct
from anchorlab.core.records.spool import kept
from anchorlab.ingest.columns.code_sources import code_source, named_source
from anchorlab.ingest.columns.direct_identifiers import PERSON_NAME, TICK, are_long_serial_numbers, identifier_columns
from anchorlab.ingest.columns.free_text import JSON, is_prose, is_short_text
from anchorlab.ingest.columns.id_columns import id_roles
from anchorlab.ingest.columns.label_tables import holds_labels
from anchorlab.ingest.columns.mapping import Role, TableMapping
from anchorlab.ingest.columns.time_columns import dating_columns
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import NO_VALUE, Table, are_simple, is_filled, sample, share_matching
from anchorlab.ingest.values.dates import holds_dates, holds_day_numbers
from anchorlab.ingest.values.ids import filled_down
from anchorlab.ingest.values.numbers import MEASUREMENT, NUMBER
from anchorlab.ingest.values.onsets import names_onset
from anchorlab.ingest.values.statuses import holds_statuses, says_if_given

SAMPLE_VALUES = 300
_TELLING_ROWS = 100_000
# A table has several rows per patient once this share of its rows repeat an id; fewer are taken for slips.
REPEATED_SHARE = 0.1
_CHANGING_SHARE = 0.25  # a column beside notes or codes that changes for more of the patients is about the rows
_UNIT = r"\S*[/%°]\S*|[cfgl]|[kmµu]g|lbs?|[cm]m|ml|mmhg|kpa|bpm|celsius|fahrenheit"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
_NOT_OF_THE_ROW = "birth|dob|^born|death|died|dod|fødsel|nacimiento|geburt"


def guess_mapping(table: Table, given: TableMapping | None = None) -> TableMapping:
    """The given roles, and a guess for every other column."""
    given = given or TableMapping(roles={})
    roles: dict[str, Role] = dict.fromkeys(table.columns if holds_labels(table) else [], "ignore")
    roles |= {column: role for column, role in given.roles.items() if column in table.rows}
    roles |= id_roles(table, roles, wants_patient=not given.each_row_a_patient)
    if given.fill_down:
        table = filled_down(table, [column for column, role in roles.items() if role in ("patient_id", "visit_id")])
    guess = _Guess(table, roles, given.each_row_a_patient)
    guess.unwanted()
    guess.content()
    guess.companions()
    guess.times()
    has_codes = guess.has("code")
    guess.remainder()
    sources = {}
    for column, role in roles.items():
        if role == "code" and not guess.has("source"):
            sources[column] = code_source(column, guess.values(column), table.name)
        elif role == "value" and not has_codes:
            sources[column] = "lab"
    sources |= {column: source for column, source in given.sources.items() if column in roles and source.strip()}
    roles = {column: roles[column] for column in table.columns}
    return given.model_copy(update={"name": table.name, "roles": roles, "sources": sources})


class _Guess:
    """Gives roles to a table's free columns, the surest first."""

    def __init__(self, table: Table, roles: dict[str, Role], each_row_a_patient: bool) -> None:
        self.table = table
        self.roles = roles
        self.ids = [column for column, role in roles.items() if role in ("patient_id", "visit_id")]
        self.has_ids = bool(self.ids) or each_row_a_patient
        self._samples: dict[str, pd.Series[str]] = {}

    @property
    def free(self) -> list[str]:
        return [column for column in self.table.columns if column not in self.roles]

    def having(self, role: Role) -> list[str]:
        return [column for column in self.table.columns if self.roles.get(column) == role]

    def has(self, *roles: Role) -> bool:
        return any(role in roles for role in self.roles.values())

    def values(self, column: str) -> "pd.Series[str]":
        if column not in self._samples:
            self._samples[column] = sample(self.table.rows[column], SAMPLE_VALUES)
        return self._samples[column]

    def take(self, role: Role, spellings: tuple[str, ...]) -> None:
        if not self.has(role) and (columns := column_names.ranked(self.free, spellings)):
            self.roles[columns[0]] = role

    def unwanted(self) -> None:
        """Direct identifiers and bookkeeping, once the columns that only look like those have been taken."""
        if not self.has_ids:
            self.take("parent", column_names.PARENT)
        drug_names = [name for name in self.free if named_source(name) == "drug"]
        drug_codes = column_names.ranked(self.free, column_names.DRUG_CODES)
        if drug_codes and set(drug_names) <= set(drug_codes) and "name" in self.free and self._names_drugs():
            self.roles["name"] = "code"
        # The lines of a table of results are results, not pieces of a note.
        note_ids = column_names.NOTE_ID + (() if any(map(named_source, self.free)) else column_names.REPORT_ID)
        if column_names.ranked(self.free, note_ids) and any(map(column_names.names_text, self.free)):
            self.take("line", column_names.LINE)
        is_headerless = self.table.header is not None and not self.table.header.line
        for column in self.free:
            is_unnamed = re.fullmatch(r"column_\d+|unnamed_\d+", column) and not is_prose(self.values(column))
            if column_names.key(column) in column_names.BOOKKEEPING or (
                is_unnamed and not (is_headerless and self._holds_times(column))
            ):
                self.roles[column] = "ignore"
        self.roles |= dict.fromkeys(identifier_columns(self.table.rows[self.free]), "ignore")

    def _names_drugs(self) -> bool:
        """Whether `name` is the drug's. A patient's is the same on all their rows, and looks like a person's."""
        rows = self.table.rows.head(5_000)
        named = rows[rows["name"] != ""]
        if self.ids and (named.groupby(self.ids[0])["name"].nunique() > 1).mean() > REPEATED_SHARE:
            return True
        is_of_people = bool(column_names.ranked(self.table.columns, column_names.PERSONAL))
        return not is_of_people and share_matching(self.values("name"), PERSON_NAME) < 0.8

    def content(self) -> None:
        """The columns that make notes and events."""
        has_drug_name = self.roles.get("name") == "code"
        if not has_drug_name:
            self.take("code", column_names.PLAIN_CODE)
        has_main_code = self.has("code")
        # `drug_name` is the code only where there is no `drug_code`, so such columns come last.
        for column in sorted(self.free, key=lambda column: column_names.key(column) in column_names.DESCRIPTION):
            stem = column_names.key(column).rstrip("0123456789")
            is_extra_code = stem in column_names.DRUG_CODES or named_source(column) == "organism"
            if stem in column_names.DESCRIPTION and self._main_codes():
                continue
            if stem in column_names.PLAIN_TEXT:
                self.roles[column] = "text"
            elif column_names.names_text(column) and stem not in column_names.STATUS + column_names.VALUE_PARTS:
                is_words = share_matching(self.values(column), f"=?{NUMBER}|{TICK}|{_CLOCK}") < 0.95
                if is_words and not self._holds_times(column):
                    self.roles[column] = "text"
            elif (is_extra_code or not has_main_code) and (
                stem in column_names.PLAIN_CODE or self._holds_named_codes(column)
            ):
                self.roles[column] = "code"
        if self.has("code"):
            self._results()
        described = column_names.NOTE_TYPE + column_names.SECTION + column_names.VALUE + column_names.STATUS
        if self.has("code"):
            described += ("frequency", "route", "sig", "referencerange")
        if self.has("text"):
            described += column_names.DESCRIPTION
        is_code_list = self.has("description") and not self.has_ids
        if not (self.has("code") and (has_main_code or self.repeats or is_code_list)):
            for column in self.free:
                values = self.values(column)
                if column_names.key(column) not in described and (is_prose(values) or is_short_text(column, values)):
                    self.roles[column] = "text"
        if not self.has("text", "code") and self.has_ids:
            self.take("text", ("description",))

    def _main_codes(self) -> list[str]:
        """The code columns, except those that only give another code for a drug or a part of a culture."""
        return [
            column
            for column in self.having("code")
            if column_names.key(column) not in column_names.DRUG_CODES
            and named_source(column) not in ("organism", "specimen", "susceptibility")
        ]

    def _results(self) -> None:
        """The columns that say what a code means and what was measured."""
        self.take("description", column_names.DESCRIPTION)
        if any(named_source(column) == "susceptibility" for column in self.having("code")):
            self.take("value", ("interpretation",))
        for column in column_names.ranked(self.free, column_names.VALUE):
            if says_if_given(self.values(column)):
                self.roles[column] = "status"
        self.take("value", column_names.VALUE)
        if len(self._main_codes()) == 1:
            self.roles |= dict.fromkeys(column_names.ranked(self.free, column_names.VALUE_PARTS), "value")
        if self.has("value"):
            self.take("unit", column_names.UNIT)
            self.take("flag", column_names.FLAG)

    def _holds_only(self, column: str, pattern: str) -> bool:
        return share_matching(self.values(column), pattern) == 1

    def _holds_named_codes(self, column: str) -> bool:
        """A column called `diagnosis` may as well hold a tick or a paragraph."""
        if not named_source(column) or self._holds_only(column, TICK):
            return False
        is_list = column_names.key(column) in column_names.DRUG_CODES
        return is_list or not self.values(column).str.count(r"\s+").mean() >= 10

    def companions(self) -> None:
        """The columns that describe those notes and events."""
        if self.has("text") or not self.has("code"):
            self.take("note_id", column_names.NOTE_ID)
        if self.has("line"):
            self.take("note_id", column_names.REPORT_ID)
        if self.has("text", "note_id"):
            self.take("note_type", column_names.NOTE_TYPE)
            self.take("section", column_names.SECTION)
        if self.has("code"):
            versions = [name for name in self.free if self.values(name).str.contains("9|10").any()]
            self.take(
                "code_version",
                tuple(key for key in column_names.CODE_VERSION if key in map(column_names.key, versions)),
            )
            if column_names.ranked(self.having("code"), column_names.PLAIN_CODE):
                self.take("source", column_names.SOURCE)
        if self.has("text", "code", "note_id"):
            self.roles |= {column: "status" for column in self.free if holds_statuses(column, self.values(column))}

    def times(self) -> None:
        """The columns that date the rows: those that are called so, or else those that date most of the notes."""
        if self.has("time") or not (self.has("text", "code", "value", "note_id") or self.repeats):
            return
        if named := column_names.ranked(self.free, column_names.TIME):
            self.roles |= dict.fromkeys(named, "time")
            if any(self._holds_times(column) for column in named) or not any(len(self.values(name)) for name in named):
                return
        dated = [name for name in self.free if not re.search(_NOT_OF_THE_ROW, name) and self._holds_times(name)]
        if not self.has("text"):  # a code is dated by when it was recorded, if the table says
            dated = [name for name in dated if not names_onset(name)] or dated
        content = self.having("text") + self.having("code")
        self.roles |= dict.fromkeys(dating_columns(self.table.rows, dated, content, self.has("time")), "time")
        clocks = [
            name for name in self.free if re.search("(?:^|_)time(?:_|$)", name) and self._holds_only(name, _CLOCK)
        ]
        if len(clocks) == 1 == len(self.having("time")):
            self.roles[clocks[0]] = "time"

    def _holds_times(self, column: str) -> bool:
        values = self.values(column)
        return not are_simple(values) and (holds_dates(values) or holds_day_numbers(column, values))

    @cached_property
    def repeats(self) -> bool:
        """Whether patients or stays have several rows."""
        rows = self.table.rows
        return bool(self.ids and len(rows)) and (len(rows) - len(distinct(rows[self.ids]))) / len(rows) > REPEATED_SHARE

    def _varies(self, column: str, exceptions: float) -> bool:
        """Whether the value changes for more than this share of the patients or stays that have it on several rows."""
        if not self.repeats:
            return False
        rows = self.table.rows[[*self.ids, column]]
        # The first rows usually show it, and a column that varies can have as many values as rows.
        for part in [rows.head(_TELLING_ROWS), rows] if len(rows) > _TELLING_ROWS else [rows]:
            changing = self._with_several(distinct(part), column)
            if changing and (not exceptions or changing > exceptions * self._with_several(part, column)):
                return True
        return False

    def _with_several(self, rows: pd.DataFrame, column: str) -> int:
        """How many patients or stays have a value on more than one of these rows."""
        ids = kept(rows[self.ids], is_filled(rows[column], NO_VALUE))
        return len(distinct(kept(ids, ids.duplicated())))

    def remainder(self) -> None:
        """What is the same on all of a patient's rows is an attribute. What varies is measured or coded."""
        has_content = self.has("text", "code", "note_id")
        is_events = self.has("source", "code_version", "value") or bool(
            column_names.ranked(self.having("code"), column_names.DRUG_CODES) and self.roles.get("name") == "code"
        )
        free = self.free
        for column in free:
            key, values = column_names.key(column), self.values(column)
            describes_content = is_events or key in column_names.DESCRIPTION or re.search(r"version\d*$", key)
            is_distinct = values.nunique() > len(values) / 2
            is_id = (
                key in column_names.IDS
                or (column.endswith("_id") and (has_content or is_distinct))
                or (key.endswith("id") and has_content and values.is_unique and self._holds_only(column, r"\d+"))
            )
            if key in column_names.PERSONAL:
                role: Role = "attribute"
            elif (
                is_id
                or key in column_names.LABEL
                or (has_content and describes_content)
                or (not are_simple(values) and self._holds_only(column, JSON))
            ):
                role = "ignore"
            elif self._is_unit(column):
                role = "unit"
            elif not self._varies(column, _CHANGING_SHARE if has_content else 0):
                is_useless = are_long_serial_numbers(values) or (values.empty and has_content and self.repeats)
                role = "ignore" if is_useless else "attribute"
            elif has_content or holds_dates(values):
                role = "ignore"
            else:
                role = "value" if share_matching(values, MEASUREMENT) > 0.5 else "code"
            self.roles[column] = role
        # One measure in two units is two measurements, though one of them was taken only once for each patient.
        measures = {self._measure(column) for column in self.having("value")}
        if not has_content:
            self.roles |= {column: "value" for column in free if self._measure(column) in measures - {None}}

    def _measure(self, column: str) -> str | None:
        """What is measured, if the header also has a unit in brackets: `temp` for "Temp (F)"."""
        header = re.fullmatch(rf"(.+?) *[(\[](?:{_UNIT})[)\]]", self.table.written_names.get(column, "").lower())
        return header[1] if header else None

    def _is_unit(self, column: str) -> bool:
        """Whether a column gives the unit of the measurement just before it."""
        if not re.search("(?:^|_)(?:units?|uom)$", column):
            return False
        before = self.table.columns[self.table.columns.index(column) - 1]
        return self.roles.get(before) == "value" and share_matching(self.values(column), _UNIT) > 0.5
