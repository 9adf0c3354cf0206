"""Decide which of a cohort's rows an import replaces or removes.

In order: rows whose id the import gives again or retracts; rows that it repeats with more or less detail; all that the
same file brought before; and the rows of an earlier file that it corrects.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.records.corrections import DETAILS, ID_COLUMNS, LABELS, find_correction
from anchorlab.core.records.log import COLUMNS, KINDS, Kind, Log, LogEntry, LoggedFile, all_rows
from anchorlab.core.records.merge import among, comparable, is_in, pair_up, retracted
from anchorlab.core.records.note_identifiers import replaced_by_identifier
from anchorlab.core.records.tables import REPLACED_FOR_GOOD

_FILES_COMPARED = 4  # the newest that share rows with a file, and as many that do not


@dataclass
class Effects:
    """What an import did to the earlier ones. Files are given as the later and the earlier."""

    replaced: dict[Kind, int] = field(default_factory=dict)  # rows that gave way to another
    corrected: dict[tuple[LoggedFile, LoggedFile], int] = field(default_factory=dict)  # rows that went
    doubtful: dict[tuple[LoggedFile, LoggedFile], int] = field(default_factory=dict)  # rows that perhaps should have


def with_removals(log: Log, entry: LogEntry) -> tuple[LogEntry, Effects]:
    """The entry as it would follow those of the log, whose tables must already hold its rows."""
    effects = Effects()
    decisions = {kind: _Decision(log, entry, kind) for kind in KINDS}
    for kind in ID_COLUMNS:
        decisions[kind].by_earlier_retraction()
        decisions[kind].by_id()
        if kind == "notes":
            decisions[kind].by_identifier()
            decisions[kind].by_commented_event()
        decisions[kind].by_detail()
    decisions["hierarchy"].by_described_code()
    if not entry.only_adds:
        for decision in decisions.values():
            decision.by_fingerprint()
        for kind in ("notes", "events", "patients"):
            decisions[kind].by_correction(effects)
        _drop_patients_left_empty(log, decisions, effects)
    effects.replaced = {kind: int(decision.replaced.sum()) for kind, decision in decisions.items()}
    removed = {kind: np.flatnonzero(decision.removed) for kind, decision in decisions.items()}
    return replace(entry, removed=removed), effects


class _Decision:
    """The fate of one kind of rows. The masks are over the log's table."""

    def __init__(self, log: Log, entry: LogEntry, kind: Kind) -> None:
        self.log, self.entry, self.kind, self.table = log, entry, kind, log.tables[kind]
        self.earlier_files = [file for earlier in log.entries for file in earlier.files if len(file.rows[kind])]
        self.held = log.mask(kind, log.current(kind))
        self.brought = log.mask(kind, entry.brought(kind))
        self.undecided = self.held & ~self.brought
        self.removed, self.replaced = np.zeros_like(self.held), np.zeros_like(self.held)

    @cached_property
    def original(self) -> Ints:
        """For a new row, the old one of which it is another form."""
        return np.arange(len(self.table))

    def remove(self, rows: Ints, replaced: bool = False) -> None:
        self.removed[rows], self.undecided[rows], self.replaced[rows] = True, False, replaced

    def columns(self, rows: Ints, names: list[str]) -> pd.DataFrame:
        return self.log.rows(self.kind, rows, names)

    def rivals(self) -> Ints:
        """The undecided rows of the patients whom the import names."""
        if not self.undecided.any():
            return all_rows([])
        patients = self.table.patient_id
        return np.flatnonzero(self.undecided & is_in(patients, patients[self.brought]))

    def by_earlier_retraction(self) -> None:
        """An old export that is added again does not bring back what the source has withdrawn since."""
        retractions = self.log.rows("retractions", self.log.current("retractions"))
        self._keep_out(self.log.named(self.kind), retractions)
        if self.kind == "notes":  # a note that was replaced stays out even if it has never been here
            self._keep_out(self.brought, retractions[retractions["event_id"] == REPLACED_FOR_GOOD])

    def _keep_out(self, candidates: Bools, retractions: pd.DataFrame) -> None:
        arriving = np.flatnonzero(self.brought & ~self.held & candidates)
        if len(retractions) and len(arriving):
            id_column = ID_COLUMNS[self.kind]
            withdrawn = arriving[retracted(self.columns(arriving, ["patient_id", id_column]), retractions, id_column)]
            self.remove(withdrawn)
            self.brought[withdrawn] = False

    def by_id(self) -> None:
        id_column = ID_COLUMNS[self.kind]
        key = ["patient_id", id_column]
        if len(rivals := self.rivals()):
            given = np.flatnonzero(self.brought & (self.table[id_column] != "").to_numpy())
            outdated = rivals[among(self.columns(rivals, key), self.columns(given, key))]
            self.remove(outdated)
            fresh = given[~self.held[given]]
            old, new = pair_up(self.columns(outdated, key), self.columns(fresh, key), key)
            self.original[fresh[new]], self.replaced[outdated[old]] = outdated[old], True
        if len(retractions := self.log.rows("retractions", self.entry.brought("retractions"))):
            self.remove(np.flatnonzero(self.undecided & retracted(self.table, retractions, id_column)))

    def by_identifier(self) -> None:
        """A note goes once another replaces its identifier, whichever of the two came first."""
        if len(brought := self.entry.brought("retractions")):
            claims = self.log.rows("retractions", np.union1d(self.log.current("retractions"), brought))
            if len(replaced := replaced_by_identifier(claims)[0]):
                outdated = (self.held | self.brought) & ~self.removed & retracted(self.table, replaced, "note_id")
                self.remove(np.flatnonzero(outdated))
                self.brought[outdated] = False

    def by_commented_event(self) -> None:
        """A comment goes when its event comes again without it."""
        if not self.undecided.any() or not len(given := self.entry.brought("events")):
            return
        events = self.log.rows("events", given, ["patient_id", "event_id"]).rename(columns={"event_id": "note_id"})
        if len(events := events[events.note_id != ""]):
            self.remove(np.flatnonzero(self.undecided & retracted(self.table, events, "note_id")))

    def by_described_code(self) -> None:
        """A code's description gives way to a newer one."""
        if self.undecided.any() and self.brought.any():
            codes, describes = self.table[["source", "code"]], (self.table.parent == "").to_numpy()
            self.remove(np.flatnonzero(self.undecided & describes & among(codes, codes[self.brought & describes])))

    def by_detail(self) -> None:
        """Of two forms of one record, the new one stays if it says anything more, and otherwise the old."""
        if not len(rivals := self.rivals()):
            return
        details, fresh = DETAILS[self.kind], np.flatnonzero(self.brought & ~self.held)
        same = [name for name in COLUMNS[self.kind] if name not in (*details, "whole_day")]
        sides = (self.columns(rows, same) for rows in (rivals, fresh))
        left, right = (side.assign(value=comparable(side.value)) if "value" in side else side for side in sides)
        in_rivals, in_fresh = pair_up(left, right, same)
        old, new = rivals[in_rivals], fresh[in_fresh]
        was, now = self.columns(old, details), self.columns(new, details)
        agree = ((was == now) | (was == "") | (now == "")).all(axis=1).to_numpy()
        whole_day = self.table.whole_day.to_numpy()
        says_more = ((was == "") & (now != "")).any(axis=1).to_numpy() | (whole_day[old] != whole_day[new])
        self.original[new[agree]], self.undecided[old[agree]] = old[agree], False
        self.remove(old[agree & says_more], replaced=True)
        self.remove(new[agree & ~says_more])

    def by_fingerprint(self) -> None:
        """A file that is read again takes the place of its earlier readings, but for rows that another file has too."""
        fingerprints = {file.fingerprint for file in self.entry.files} - {""}
        same = [file.rows[self.kind] for file in self.earlier_files if file.fingerprint in fingerprints]
        others = [file.rows[self.kind] for file in self.earlier_files if file.fingerprint not in fingerprints]
        if same:
            only_there = self.log.mask(self.kind, all_rows(same)) & ~self.log.mask(self.kind, all_rows(others))
            outdated = np.flatnonzero(self.undecided & only_there)
            successors = int((self.brought & ~self.held & ~self.removed).sum() - self.replaced.sum())
            self.remove(outdated)
            self.replaced[outdated[: max(successors, 0)]] = True

    def by_correction(self, effects: Effects) -> None:
        for later in self.entry.files:
            new_rows = later.rows[self.kind]
            if not ((later.name or later.fingerprint) and len(new_rows) and self.undecided.any()):
                continue
            in_later = self.log.mask(self.kind, all_rows([new_rows, self.original[new_rows]]))
            for earlier in self._files_that_may_be_corrected(new_rows, in_later):
                old_rows = earlier.rows[self.kind]
                in_earlier = self.log.mask(self.kind, old_rows)
                correction = find_correction(
                    self.kind,
                    self.log.rows(self.kind, old_rows),
                    self.log.rows(self.kind, new_rows),
                    repeated=in_later[old_rows],
                    missing=self.undecided[old_rows],
                    fresh=~in_earlier[new_rows] & ~in_earlier[self.original[new_rows]],
                    same_name=later.name == earlier.name,
                )
                if correction is None:
                    continue
                self.remove(old_rows[correction.replaced], replaced=True)
                removed = correction.removed if later.fingerprint else all_rows([])  # an export says what it withdraws
                self.remove(old_rows[removed])
                went = len(correction.replaced) + len(removed)
                for counts, count in ((effects.corrected, went), (effects.doubtful, len(correction.doubtful))):
                    if count:
                        counts[later, earlier] = counts.get((later, earlier), 0) + count

    def _files_that_may_be_corrected(self, new_rows: Ints, in_later: Bools) -> Iterator[LoggedFile]:
        """Newest first. A file cannot repeat most of one that is twice its size, which spares comparing the two."""
        overlapping: list[LoggedFile] = []
        others: list[LoggedFile] = []
        for file in reversed(self.earlier_files):
            (overlapping if in_later[file.rows[self.kind]].any() else others).append(file)
        for file in overlapping[:_FILES_COMPARED] + others[:_FILES_COMPARED]:
            rows = file.rows[self.kind]
            size = len(rows)
            if self.kind in LABELS:
                labels = self.table[LABELS[self.kind]]
                size = int(is_in(labels, self.columns(new_rows, [LABELS[self.kind]]).iloc[:, 0])[rows].sum())
            if 0 < size < 2 * len(new_rows) and self.undecided[rows].any():
                yield file


def _drop_patients_left_empty(log: Log, decisions: dict[Kind, _Decision], effects: Effects) -> None:
    """A mistyped id goes altogether when a corrected file has taken all its notes and events away."""
    if not effects.corrected:
        return
    people, parts = decisions["patients"], (decisions["notes"], decisions["events"])
    lost_some = pd.concat([part.table.patient_id[part.removed] for part in parts])
    have_some = pd.concat([part.table.patient_id[(part.held | part.brought) & ~part.removed] for part in parts])
    ids = people.table.patient_id
    emptied = (ids.isin(lost_some) & ~ids.isin(have_some) & ~ids.isin(ids[people.brought])).to_numpy()
    corrected = log.mask("patients", all_rows(earlier.rows["patients"] for _, earlier in effects.corrected))
    people.remove(np.flatnonzero(people.undecided & emptied & corrected))
