"""Gather the rows that FHIR resources give, settle what only the whole export shows, and hand them over as frames."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from anchorlab.core.prose import counted
from anchorlab.core.records.merge import is_in
from anchorlab.core.records.note_identifiers import replaced_by_identifier
from anchorlab.core.records.spool import SpooledTexts, kept
from anchorlab.core.records.tables import IDS, REPLACED_FOR_GOOD, RETRACTION_COLUMNS
from anchorlab.ingest.columns.collect import Collection
from anchorlab.ingest.formats.fhir.times import names_a_day
from anchorlab.ingest.formats.omop_vocabularies import asks_for_identifier, is_own_number, without_identifiers
from anchorlab.ingest.values.dates import parse_stamps, zoned_iso
from anchorlab.ingest.values.onsets import precede_all_care

# Each row also ends in the number of its file and the serial number of its resource.
_PERSON = ["patient_id", "sex", "race", "ethnicity", "born", "death_date"]
_STAY = [*IDS, "visit_type", "admitted", "discharged"]
_NOTE = [*IDS, "note_id", "note_type", "section", "time", "text"]
_EVENT = [*IDS, "event_id", "source", "vocabulary", "code", "description", "time", "onset", "value", "unit", "flag"]
_CODED_IN_LOINC = ("lab", "observation", "report")


class Version(NamedTuple):
    """One version of a resource."""

    patient_id: str
    record_id: str
    updated: str
    is_void: bool
    is_revision: bool  # without this, two resources that share an id are both kept


class GatheredRows:
    """Rows of text with these columns, a file's number and a serial number."""

    def __init__(self, columns: list[str]) -> None:
        self._columns = {name: SpooledTexts() for name in (*columns, "file", "serial")}

    def append(self, row: list[str]) -> None:
        """Add a row."""
        for cells, cell in zip(self._columns.values(), row, strict=True):
            cells.append(cell)

    def frame(self) -> pd.DataFrame:
        """All the rows."""
        return pd.DataFrame({name: cells.column() for name, cells in self._columns.items()}, copy=False)


@dataclass
class Rows:
    """What the resources have given so far."""

    people: GatheredRows = field(default_factory=lambda: GatheredRows(_PERSON))
    stays: GatheredRows = field(default_factory=lambda: GatheredRows(_STAY))
    notes: GatheredRows = field(default_factory=lambda: GatheredRows(_NOTE))
    events: GatheredRows = field(default_factory=lambda: GatheredRows(_EVENT))
    comments: GatheredRows = field(default_factory=lambda: GatheredRows(_NOTE))  # on events, and under their ids
    replaced: set[tuple[str, str]] = field(default_factory=set)  # the patient and id of notes that others replace
    claims: list[tuple[str, str, str]] = field(default_factory=list)  # of the notes' identifiers
    versions: list[Version | None] = field(default_factory=list)  # by serial number

    def next_serial(self, version: Version | None) -> int:
        """A number for the rows of one resource."""
        self.versions.append(version)
        return len(self.versions) - 1

    def deliver(self, into: Collection) -> None:
        """Add everything to an import."""
        outdated, withdrawn = self._settle_versions()
        people, stays, notes, events, comments = (
            kept(frame, ~frame["serial"].astype(int).isin(outdated)).reset_index(drop=True)
            for frame in (rows.frame() for rows in (self.people, self.stays, self.notes, self.events, self.comments))
        )
        notes, events, comments = (
            frame.drop(columns="time").join(_stamps(frame["time"], into.notices)) for frame in (notes, events, comments)
        )
        events = _with_recent_onsets(events, notes)
        events = without_identifiers(events.assign(code=_told_apart(events)))
        into.notes.append(notes)
        into.events.append(events)
        if len(comments):
            into.notes.append(_as_notes(comments, events))
        self._follow_identifiers(into)
        retractions = [(patient, record, record) for patient, record in sorted(withdrawn)]
        retractions += [(patient, note, REPLACED_FOR_GOOD) for patient, note in sorted(self.replaced)]
        into.retractions.append(pd.DataFrame(retractions, columns=list(RETRACTION_COLUMNS), dtype="str"))
        if replaced := len(self.replaced & set(zip(notes["patient_id"], notes["note_id"], strict=True))):
            into.notices.append(f"Left out {counted(replaced, 'note')} that another note replaces.")

        people, stays = people[_PERSON], stays[_STAY]
        into.births.append(_stamps(people.pop("born"), into.notices)["time"].set_axis(pd.Index(people["patient_id"])))
        for frame in (people, stays):
            names = frame.columns.intersection(["death_date", "admitted", "discharged"])
            dates = {name: zoned_iso(_stamps(frame[name], into.notices)) for name in names}
            into.patients.append(frame.assign(**dates).loc[:, (frame != "").any()])

    def _follow_identifiers(self, into: Collection) -> None:
        claims = pd.DataFrame(self.claims, columns=list(RETRACTION_COLUMNS), dtype="str")
        into.retractions.append(claims)
        replaced, shared = replaced_by_identifier(claims)
        self.replaced.update(zip(replaced["patient_id"], replaced["note_id"], strict=True))
        if shared:
            into.notices.append(
                f"Several notes have {counted(shared, 'identifier')} by which a document names the one that it "
                "replaces, so all of them count. To leave one out, refer to it by its id."
            )

    def _settle_versions(self) -> tuple[set[int], set[tuple[str, str]]]:
        """The serial numbers that a newer version outdates, and the records whose newest version is void."""
        versions = pd.DataFrame(
            [(serial, *version) for serial, version in enumerate(self.versions) if version],
            columns=["serial", *Version._fields],
        )
        versions = versions[versions.groupby(["patient_id", "record_id"])["is_revision"].transform("any").astype(bool)]
        updated = pd.to_datetime(versions["updated"], format="ISO8601", errors="coerce", utc=True)
        versions = versions.assign(updated=updated).sort_values(
            ["updated", "is_revision", "serial"], na_position="first"
        )
        newest = versions.drop_duplicates(["patient_id", "record_id"], keep="last")
        void = newest[newest["is_void"].astype(bool)]
        withdrawn = set(zip(void["patient_id"], void["record_id"], strict=True))
        return set(versions["serial"]) - set(newest["serial"]), withdrawn


def _stamps(written: "pd.Series[str]", notices: list[str]) -> pd.DataFrame:
    """The times, with a notice of those that cannot be read."""
    stamps = parse_stamps(written)
    if len(unread := written[stamps["time"].isna() & (written != "")]):
        notices.append(
            f"Left out {counted(len(unread), 'FHIR date')} that cannot be read, such as “{unread.iloc[0][:40]}”. "
            "FHIR writes them as 2024-01-31 or 2024-01-31T08:00:00Z."
        )
    return stamps


def _with_recent_onsets(events: pd.DataFrame, notes: pd.DataFrame) -> pd.DataFrame:
    """An event that has only an onset takes it as its time, unless that would put it before all the patient's care."""
    undated = events[events["time"].isna() & events["onset"].map(names_a_day).astype(bool)]
    if undated.empty:
        return events
    onsets = parse_stamps(undated["onset"])
    recent = onsets[~precede_all_care(onsets.assign(patient_id=undated["patient_id"]), notes, events)]
    events = events.copy()
    for name in recent.columns:
        events.loc[recent.index, name] = recent[name]
    return events


def _as_notes(comments: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """The comments on these events, as one note for each resource and time. One without a time takes its event's."""
    stamp = ["time", "whole_day", "offset"]
    owners = kept(events, is_in(events["serial"], comments["serial"]))
    owners = owners[~owners["serial"].isin(owners["serial"][asks_for_identifier(owners)])]
    owners = owners.drop_duplicates("serial").set_index("serial")
    comments = comments[comments["serial"].isin(owners.index)]
    inherited = owners.loc[comments["serial"]].set_axis(comments.index)
    comments = comments.assign(
        **{name: comments[name].mask(comments["time"].isna(), inherited[name]) for name in stamp}
    )
    key = ["serial", "time"]
    if len(together := comments[comments.duplicated(key, keep=False)]):
        comments.loc[together.index, "text"] = together.groupby(key, dropna=False)["text"].transform("\n\n".join)
    return comments.drop_duplicates(key, ignore_index=True)


def _told_apart(events: pd.DataFrame) -> "pd.Series[str]":
    """The codes, with its vocabulary before each that could be taken for another vocabulary's: "CVX 161"."""
    codes = events[["source", "vocabulary", "code"]]
    used = codes[codes["vocabulary"] != ""].drop_duplicates()
    is_number, is_own = used["code"].str.fullmatch(r"\d+"), is_own_number(used["source"], used["vocabulary"])
    is_shared = used.duplicated(["source", "code"], keep=False)
    beside_standard = used["source"].isin(used["source"][is_number & is_own])
    # Tests are coded in LOINC, whose codes are no plain numbers. Elsewhere a later import may bring the standard's.
    may_collide = beside_standard | ~used["source"].isin(_CODED_IN_LOINC)
    renamed = used[~is_own & (is_shared | (is_number & may_collide))]
    short_name = renamed["vocabulary"].str.replace(r"^(?:https?://(?:www\.)?|urn:oid:|urn:)", "", regex=True)
    renamed = renamed.assign(distinct=short_name.str.replace(":", "/") + " " + renamed["code"])
    distinct = codes.merge(renamed, how="left")["distinct"].set_axis(events.index)
    return distinct.fillna(events["code"]).astype("str")
