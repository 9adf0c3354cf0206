"""The rows that every reader yields and that the index is built from."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import pandas as pd

from anchorlab.core.arrays import Ints

Unit: TypeAlias = Literal["patient", "stay"]  # what a cohort ranks

TEXT = pd.StringDtype(na_value=math.nan)  # what "str" names, without looking it up for each of many columns
IDS = ("patient_id", "visit_id")
NOTE_COLUMNS = (*IDS, "note_id", "note_type", "section", "time", "text", "whole_day")
EVENT_COLUMNS = (*IDS, "source", "code", "description", "time", "value", "unit", "flag", "event_id", "whole_day")
HIERARCHY_COLUMNS = ("source", "code", "parent", "description")
RETRACTION_COLUMNS = ("patient_id", "note_id", "event_id")
# Begins the source of the descriptions from a table that names none. The table's name follows.
UNKNOWN_SOURCE = "?"
# As a retraction's event_id: another note replaces this one, which unlike a draft can never come to count.
REPLACED_FOR_GOOD = "(replaced)"


def table(columns: tuple[str, ...], rows: pd.DataFrame | None = None) -> pd.DataFrame:
    """The rows with exactly these columns, each of its proper type.

    `time` is in seconds (NaT if unknown), `whole_day` is true or false, and the rest are text ("" if absent).
    """
    shaped = (pd.DataFrame() if rows is None else rows).reindex(columns=list(columns)).reset_index(drop=True)
    is_dated = "time" in columns  # otherwise "whole_day" is only the name of somebody's attribute

    def typed(name: object, column: "pd.Series[Any]") -> "pd.Series[Any]":
        if name == "time":
            return column.astype("datetime64[s]")
        if name == "whole_day" and is_dated:
            return column.eq(True).fillna(False).astype(bool)
        return column if column.dtype == TEXT and not column.hasnans else column.astype(TEXT).fillna("")

    return pd.DataFrame({name: typed(name, column) for name, column in shaped.items()}, copy=False)


@dataclass(frozen=True)
class Records:
    """Patients, notes and events, each shaped by `table`.

    `patients` has the two ids and then one text column per attribute. It has a row per (patient_id, visit_id);
    a row whose visit_id is "" describes the person. Where an attribute has several values, the others are on further
    rows with the same ids. A number is written with a decimal point and a date as ISO 8601. A note or an event may
    name a patient who has no row. `hierarchy` links a code to a parent in the same source, such as a drug to its
    class; its description is the parent's. A row of it without a parent describes the code itself, for the events
    of any import that have no description.

    Where `whole_day` is true, only the date is known, and `time` is that day's midnight.

    `note_id` and `event_id` are the source's own ids. Rows that a later import brings under the same patient and id
    replace all the earlier ones, so an id must be unique among a patient's records of every table: "measurement/17",
    not "17". Notes that have an event's id are comments on it, and go when it comes again without them.

    `retractions` names notes (by `note_id`) or events (by `event_id`) that the source has withdrawn. One whose
    patient_id is "" applies to every patient. It also holds the claims of `note_identifiers`.
    """

    patients: pd.DataFrame = field(default_factory=lambda: table(IDS))
    notes: pd.DataFrame = field(default_factory=lambda: table(NOTE_COLUMNS))
    events: pd.DataFrame = field(default_factory=lambda: table(EVENT_COLUMNS))
    hierarchy: pd.DataFrame = field(default_factory=lambda: table(HIERARCHY_COLUMNS))
    retractions: pd.DataFrame = field(default_factory=lambda: table(RETRACTION_COLUMNS))

    @property
    def attributes(self) -> list[str]:
        """The names of the patients' attributes."""
        return [name for name in self.patients.columns if name not in IDS]


@dataclass(frozen=True, eq=False)
class SourceTable:
    """One table of an import, and the rows of the import's `Records` that it gave.

    The fingerprint is a digest of the file's bytes and the sheet's name, so it is the same whatever the file is called
    and however its columns are read. It is "" for what is not one table, such as a FHIR export or a folder of letters.
    """

    name: str
    fingerprint: str
    patients: Ints
    notes: Ints
    events: Ints
    hierarchy: Ints
    attributes: tuple[str, ...]  # the columns of `patients` that it filled
