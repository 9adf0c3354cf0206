"""Turn a table into patients, notes and events, as its mapping says, and account for every row."""

import re
from functools import cached_property, partial
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.core.records.merge import distinct
from anchorlab.core.records.spool import by_batches, kept
from anchorlab.core.records.tables import UNKNOWN_SOURCE
from anchorlab.ingest.columns.by_role import ColumnReader
from anchorlab.ingest.columns.collect import Collection
from anchorlab.ingest.columns.direct_identifiers import identifier_columns
from anchorlab.ingest.columns.events import events_of, measured_columns, sources_of
from anchorlab.ingest.columns.guess import REPEATED_SHARE
from anchorlab.ingest.columns.mapping import CODE_NAMES, HIERARCHY, NOTE_DETAILS, NOTE_TEXT, SINGLE_ROLES, TableMapping
from anchorlab.ingest.columns.notes import notes_of
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import Table, are_simple, first_filled, is_filled, look_up
from anchorlab.ingest.values.centuries import has_short_years
from anchorlab.ingest.values.ids import NO_ID_REASON, filled_down, id_faults, patient_ids
from anchorlab.ingest.values.onsets import names_onset
from anchorlab.ingest.values.statuses import WITHDRAWN, not_happened

PATIENT_KEPT = "only the patient was kept."  # ends the reason for a row that gives nothing but is not damaged
_BILLING_SOURCES = r"icd(?:9|10)?(?:_?cm)?|drg"
_ON_ARRIVAL = re.compile(r"(?:^|_)(?:adm|present|refer|triage|ed_|reason)")  # as in admit_icd10


def load_table(table: Table, mapping: TableMapping, into: Collection) -> TableMapping:
    """Add a table's records to the collection. Returns the mapping, with the order of day and month that it had."""
    for role in SINGLE_ROLES:
        if len(columns := mapping.having(role)) > 1:
            raise UserError(f"In {table.name}, {' and '.join(columns)} both have the role {role}. Give it to one.")
    if mapping.fill_down:
        table = filled_down(table, mapping.having("patient_id") + mapping.having("visit_id"))
    reader = ColumnReader(table, mapping, into.day_first, into.notices)
    faults = _load_codes(reader, into) if mapping.kind in (HIERARCHY, CODE_NAMES) else _Loader(reader, into).load()
    unused = [column for column in table.columns if column not in reader.used]
    into.account(table, mapping.kind, faults, unused)
    if identifiers := identifier_columns(table.rows[unused]):
        into.notices.append(f"{table.name}: left out, as they name or locate a person: {', '.join(identifiers)}.")
    into.notices += reader.calendar.notices
    settled = reader.calendar.day_first
    return mapping if settled is None else mapping.model_copy(update={"day_first": settled})


def missing_column(table: Table, mapping: TableMapping) -> str | None:
    """The column without which a table that is plainly meant as notes or events cannot be read."""
    keys = set(map(column_names.key, table.columns))
    if not mapping.has_ids:
        return None if mapping.kind in (HIERARCHY, CODE_NAMES, NOTE_TEXT) else "patient_id"
    if keys & {"notetype", "noteid"} and not mapping.having("text") and keys.isdisjoint(column_names.PLAIN_CODE):
        return "text"
    if "source" in keys and keys <= {*column_names.IDS, *column_names.TIME, "source", "description", "value"}:
        return "code"
    return None


def lacks_column(table: Table, role: str) -> str:
    """The message for a table that has no column for a role that it needs."""
    remedy = f"Name the right column {role}, or give it that role: in the preview, or with --role COLUMN={role}."
    if role == "patient_id":
        remedy += " If there is none, say that each row is a patient (--each-row-a-patient)."
    if table.header and not table.header.line:
        remedy += " No row of column names was found; if there is one, give its line (--header-line)."
    return f"{table.name} has no {role} column; its columns are {', '.join(table.columns)[:300]}. {remedy}"


def _load_codes(reader: ColumnReader, into: Collection) -> "pd.Series[str]":
    """Load a table that is about codes, not patients. Returns the reason for each row that gave nothing."""
    column = reader.mapping.having("code")[0]
    source = "source" if reader.mapping.having("source", "code_version") else "likely_source"
    rows = pd.DataFrame({source: sources_of(reader, column), "code": reader.column(column)})
    rows["description"] = reader.role("description")
    if reader.mapping.kind == HIERARCHY:
        rows["parent"] = reader.role("parent")
    elif rows.duplicated([source, "code"]).mean() > REPEATED_SHARE:  # events, then, and not a list of codes
        raise UserError(lacks_column(reader.table, "patient_id"))
    lacking = (rows["code"] == "") | (rows.get("parent", rows["description"]) == "")
    (into.hierarchy if "parent" in rows else into.descriptions).append(rows[~lacking])
    if "parent" not in rows:  # the events of other imports need them too
        known = rows["source"] if "source" in rows else UNKNOWN_SOURCE + PurePosixPath(reader.table.name).name
        into.hierarchy.append(rows.assign(source=known, parent="")[~lacking].drop_duplicates(["source", "code"]))
    return reader.blank[lacking] + f"It lacks the code or its {'parent' if 'parent' in rows else 'description'}."


def _with_status(
    column: str, reasons: "pd.Series[str]", statuses: "pd.Series[str]", void: "pd.Series[bool]"
) -> "pd.Series[str]":
    return first_filled(reasons, (f"Its {column} is “" + statuses + "”").where(void, "")) if void.any() else reasons


class _Loader:
    """Loads a table whose rows belong to patients."""

    def __init__(self, reader: ColumnReader, into: Collection) -> None:
        self.reader, self.into = reader, into
        self.table, self.mapping = reader.table, reader.mapping

    def load(self) -> "pd.Series[str]":
        """Returns the reason for each row that gave nothing."""
        reader, mapping, into = self.reader, self.mapping, self.into
        rows, faults = self._from_details() if mapping.kind == NOTE_TEXT else self._ids()
        sound = pd.Series(~rows.index.isin(faults.index), index=rows.index)
        ids = rows[["patient_id", "visit_id"]]
        texts, coded = mapping.having("text"), mapping.having("code") + measured_columns(mapping)
        attributes = self._attributes()
        if attributes or not (texts or coded):
            described = kept(ids.join(pd.DataFrame(attributes, index=ids.index)), sound)
            into.patients.append(distinct(described) if texts or coded else described)
        if not (texts or coded or mapping.kind == NOTE_DETAILS):
            return faults
        rows = self._with_times(rows)
        no_note, no_event = self._statuses(of_events=False), self._statuses(of_events=True)
        if into.expects_note_text and mapping.has_ids and mapping.having("note_id"):
            details = rows.assign(note_id=reader.ids("note_id"), note_type=reader.role("note_type"), status=no_note)
            into.note_details.append(details[sound & (details["note_id"] != "")])
        if mapping.kind == NOTE_DETAILS:
            return faults
        if "status" in rows:
            no_note = first_filled(no_note, rows.pop("status"))
        self._retract(rows, no_note, sound)
        empty = sound.copy()
        for column in (*texts, *coded):
            if column in texts:
                filled = sound & is_filled(reader.column(column)) & (no_note == "")
                into.notes.append(notes_of(reader, rows, column, filled))
            else:
                filled = sound & is_filled(reader.column(column)) & (no_event == "")
                into.events.append(events_of(reader, self._dated_as_coded(rows, column), column, filled))
            empty &= ~filled
        status = no_event if coded else no_note
        if attributes:  # then a row without a note or a code still gave something
            empty &= status != ""
        elif empty.any():
            into.patients.append(kept(ids, empty))
        lack = f"It has no {'text' if texts else 'code' if mapping.having('code') else 'value'}"
        return pd.concat([faults, status[empty].replace("", lack) + f"; {PATIENT_KEPT}"])

    def _ids(self) -> tuple[pd.DataFrame, "pd.Series[str]"]:
        """Each row's patient and stay, and the reason for each row that has no usable id."""
        reader, table = self.reader, self.table
        visits = reader.ids("visit_id")
        if self.mapping.having("patient_id"):
            patients = patient_ids(reader.role("patient_id"))
            faults = id_faults(table, patients, visits)
            self._suggest_fill_down(patients, faults)
        elif self.mapping.each_row_a_patient:
            name = column_names.normalise(re.sub(r"\.\w+", "", PurePosixPath(table.name).name))
            patients = f"{name}-" + pd.Series(table.rows.index, index=table.rows.index).astype("str")
            faults = id_faults(table, patients, visits)
        elif len(stays := self.into.ids().query("visit_id != '' and visit_id != patient_id")):
            owners = stays.drop_duplicates("visit_id", keep=False).set_index("visit_id")["patient_id"]
            patients = look_up(visits, owners)
            faults = reader.blank[patients == ""] + "No other table says whose stay this is."
        else:
            patients = visits
            faults = id_faults(table, patients, visits)
            self.into.notices.append(f"{table.name} has no patient id, so each stay counts as a patient.")
        return pd.DataFrame({"patient_id": patients, "visit_id": visits}), faults

    def _suggest_fill_down(self, patients: "pd.Series[str]", faults: "pd.Series[str]") -> None:
        blank = (patients[patients.index.isin(faults.index[faults == NO_ID_REASON])] == "").sum()
        if blank > max(1, REPEATED_SHARE * len(patients)) and patients.iloc[0] != "":
            self.into.notices.append(
                f"{self.table.name} has {counted(int(blank), 'row')} without a patient id. If they belong to the "
                "patient above them, import it again with “Fill the id down” (--fill-down)."
            )

    def _from_details(self) -> tuple[pd.DataFrame, "pd.Series[str]"]:
        """Each row's patient, stay, time and type, from the tables that describe the notes."""
        if not self.into.note_details:
            raise UserError(
                lacks_column(self.table, "patient_id") + " Or import it with the table of the notes' details."
            )
        details = pd.concat(self.into.note_details).drop(columns="file")
        # A note has a row for each time that it was saved, and the last says how it stands.
        statuses = details.drop_duplicates("note_id", keep="last").set_index("note_id")["status"]
        details = details.drop_duplicates(["note_id", "patient_id"]).drop_duplicates("note_id", keep=False)
        rows = details.set_index("note_id").assign(status=statuses).reindex(self.reader.ids("note_id"))
        rows = rows.set_axis(self.table.rows.index).fillna(dict.fromkeys(["patient_id", "visit_id", "status"], ""))
        return rows, self.reader.blank[rows["patient_id"] == ""] + "No other table says whose note this is."

    def _attributes(self) -> dict[str, "pd.Series[str]"]:
        columns = self.mapping.having("attribute")
        if self.mapping.having("visit_id") and not self.table.rows.duplicated(self.mapping.having("visit_id")).any():
            # In a table of stays, the admission dates the row's codes and also starts the stay.
            columns += column_names.ranked(self.mapping.having("time"), column_names.STAY_START)
        labels = {column: column_names.as_attribute(column) for column in columns}
        for column in labels:
            while labels[column] != column and labels[column] in columns:  # two columns that are headed "Time"
                labels[column] += "_2"
        for label, spellings in (("age", column_names.AGE), ("sex", column_names.SEX)):
            if best := column_names.ranked(columns, spellings):
                labels[best[0]] = label
        self.into.short_years.attributes.update(
            label
            for column, label in labels.items()
            if not are_simple(self.table.rows[column]) and has_short_years(self.table.rows[column])
        )
        return {label: self.reader.values(column, zoned=True) for column, label in labels.items()}

    def _with_times(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with their times, unless another table gave those, and with this table's number."""
        columns, file = self.mapping.having("time"), self.into.next_file()
        self.reader.used.update(columns)
        if any(has_short_years(self.table.rows[column]) for column in columns):
            self.into.short_years.files.add(file)
        if "time" not in rows or rows["time"].isna().all():
            recorded_first = sorted(columns, key=names_onset)
            best_first = dict.fromkeys(column_names.ranked(columns, column_names.TIME) + recorded_first)
            if columns and all(map(names_onset, columns)):
                self.into.onset_files.add(file)
            rows = rows.assign(**dict(self.reader.calendar.stamps(list(best_first))))
        return rows.assign(file=pd.Series(np.broadcast_to(np.int32(file), len(rows)), rows.index, copy=False))

    def _dated_as_coded(self, rows: pd.DataFrame, column: str) -> pd.DataFrame:
        """The rows, at the end of their stay if only its start dates them and this column has its billing codes.

        Those are given at discharge, so an earlier time would let a score see what nobody yet knew.
        """
        if self.mapping.roles[column] != "code" or _ON_ARRIVAL.search(column) or self._discharges is None:
            return rows
        ends = self._discharges
        is_billed = sources_of(self.reader, column).str.fullmatch(_BILLING_SOURCES) & ends["time"].notna()
        return rows.assign(**{name: rows[name].mask(is_billed, ends[name]) for name in ends.columns})

    @cached_property
    def _discharges(self) -> pd.DataFrame | None:
        """When each row's stay ended, if the table says so and is dated by the stays' starts."""
        times = self.mapping.having("time")
        ends = column_names.ranked(self.table.columns, column_names.STAY_END)
        is_dated_by_start = column_names.ranked(times, column_names.STAY_START) and not column_names.ranked(
            times, column_names.TIME
        )
        return self.reader.calendar.stamps(ends[:1]) if ends and is_dated_by_start else None

    def _statuses(self, of_events: bool) -> "pd.Series[str]":
        """For each row whose note or event did not take place, the words that say so; "" for the others."""
        reasons = self.reader.blank
        for column in self.mapping.having("status"):
            statuses = self.reader.column(column)
            void = not_happened(column, statuses, of_events)
            reasons = by_batches(partial(_with_status, column), reasons, statuses, void)
        return reasons

    def _retract(self, rows: pd.DataFrame, no_note: "pd.Series[str]", sound: "pd.Series[bool]") -> None:
        """A note that is now marked as an error also takes back the copy that an earlier export gave."""
        if not (self.mapping.having("note_id") and (no_note != "").any()):
            return
        notes, no_note = rows[["patient_id"]].assign(note_id=self.reader.ids("note_id"))[sound], no_note[sound]
        withdrawn = no_note.str.contains(WITHDRAWN, case=False) & (notes["note_id"] != "")
        self.into.retractions.append(notes[withdrawn & ~notes["note_id"].isin(notes["note_id"][no_note == ""])])
