"""Build a version's index, terms and default matrices, keeping all that it can of the version before.

The notes of the rows that have changed are read in partitions, which are joined with the rest of the earlier index.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from anchorlab.core.arrays import Ints, starts_of
from anchorlab.core.errors import UserError
from anchorlab.core.features.learning import carry_terms, learn_terms
from anchorlab.core.features.matrix import Features
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.entries import ReadEvents, Spellings, read_attributes
from anchorlab.core.index.event_joining import JoinedEvents, join_events
from anchorlab.core.index.index import Index, Progress, assemble_index
from anchorlab.core.index.joining import CountedText, join_texts
from anchorlab.core.index.long_arrays import building_in, gathered, slices_of
from anchorlab.core.index.pieces import Piece
from anchorlab.core.records.columns import columns_of
from anchorlab.core.records.log import PATIENT_KINDS, Kind, Log, all_rows
from anchorlab.core.records.ordering import RowAssignment, Tables, arranged, assign_rows
from anchorlab.core.records.tables import IDS, Records, Unit
from anchorlab.services.base.parallel import cores_of, running
from anchorlab.services.base.settings import Settings
from anchorlab.services.cohorts.identifying_columns import identifying_columns
from anchorlab.services.cohorts.indexing.event_partitions import write_event_partitions
from anchorlab.services.cohorts.indexing.partitions import RELEASE, Partition, index_partition, write_partitions
from anchorlab.services.cohorts.indexing.update import IndexChanges, RowKeys, changes_since
from anchorlab.store import files

# Phrases and context vectors are learned again at every change to a cohort this small, which takes under a second ...
ALWAYS_REFRESHED_TOKENS = 1_000_000
REFRESH_SHARE = 0.05  # ... and otherwise once this share of its notes has changed
LONG_ARRAYS = ".long-arrays"  # the folder that holds a new index's longest arrays until it is saved


class IndexSettings(Protocol):
    """What an index depends on besides the records."""

    @property
    def unit(self) -> Unit: ...
    @property
    def languages(self) -> list[str]: ...
    @property
    def cue_lists(self) -> dict[str, str]: ...


@dataclass(frozen=True, eq=False)
class Indexed:
    """All that is built from one version of a cohort's records."""

    index: Index
    vocabulary: Vocabulary
    keys: RowKeys
    spellings: Spellings  # of the events and attribute values


class Built(NamedTuple):
    """A version's index with its default matrices."""

    indexed: Indexed
    features: Features
    notes_since_refresh: int  # added or removed since the words and phrases were chosen


@dataclass(frozen=True, eq=False)
class IndexBuilder:
    """The building of one version's index."""

    machine: Settings
    settings: IndexSettings
    log: Log
    keys: Mapping[Kind, Ints]
    folder: Path  # where temporary files may go; whoever else builds partitions sees it under the same name
    progress: Progress

    def build(
        self,
        earlier: Built | None = None,
        refresh: bool = False,
        text_terms: Sequence[str] | None = None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Built:
        """`earlier` must have the same settings. `meanwhile` is other work, done while the partitions are being built.

        With `refresh` the result is that of a fresh import. With `text_terms`, those are the words and phrases.
        """
        with building_in(self.folder / LONG_ARRAYS, cores_of(self.machine)):
            return self._built(earlier, refresh, text_terms, meanwhile)

    def _built(
        self, earlier: Built | None, refresh: bool, text_terms: Sequence[str] | None, meanwhile: Callable[[], None]
    ) -> Built:
        patients, notes, events = (
            columns_of(self.log.rows(kind, self.log.current(kind), IDS)) for kind in PATIENT_KINDS
        )
        rows = assign_rows(patients, notes, events, self.settings.unit)
        if earlier is None:
            index, keys, spellings = self._index(rows, None, None, meanwhile)
            vocabulary, features = learn_terms(index, identifying_columns(index), self.progress, text_terms)
            return Built(Indexed(index, vocabulary, keys, spellings), features, 0)

        old = earlier.indexed
        changes = changes_since(old.index, old.keys, self.log, self.keys, rows)
        index, keys, spellings = self._index(rows, old, changes, meanwhile)
        changed, left_out = earlier.notes_since_refresh + changes.notes_changed, identifying_columns(index)
        if refresh or _is_refresh_due(old.index, index, changed):
            changed, (vocabulary, features) = 0, learn_terms(index, left_out, self.progress)
        else:
            self.progress("Counting words and codes", 0)
            vocabulary, features = carry_terms(
                old.index, old.vocabulary, earlier.features, index, left_out, changes.new_row, changes.touched
            )
        return Built(Indexed(index, vocabulary, keys, spellings), features, changed)

    def _index(
        self, rows: RowAssignment, old: Indexed | None, changes: IndexChanges | None, meanwhile: Callable[[], None]
    ) -> tuple[Index, RowKeys, Spellings]:
        log, by_row = self.log, np.argsort(rows.note_row, kind="stable")
        note_row, positions = rows.note_row[by_row], log.current("notes")[by_row]
        is_read = changes.touched[note_row] if changes else np.ones(len(note_row), bool)
        folder = self.folder / "partitions"
        files.remove(folder)  # what a killed process left
        folder.mkdir()
        try:
            self.progress("Reading the notes", 0)
            partitions = list(write_partitions(log, positions[is_read], note_row[is_read], folder))
            pa.default_memory_pool().release_unused()  # or Arrow would keep all that reading the files once needed
            positions[is_read] = all_rows(partition.notes for partition in partitions)
            pieces = _pieces(partitions, np.flatnonzero(is_read))
            if old and changes:
                positions[~is_read] = changes.kept_positions
                counted = CountedText(old.index.text, np.diff(old.index.postings.start))
                pieces.append(Piece(lambda: counted, changes.kept_notes, np.flatnonzero(~is_read)))
            is_touched = changes.touched_events if changes else np.ones(len(rows.person), bool)
            of_events = write_event_partitions(log, self.keys["events"], rows.event_row, is_touched, folder)

            task = partial(
                index_partition, languages=self.settings.languages, cue_lists=self.settings.cue_lists, release=RELEASE
            )
            tasks = [partial(task, partition.folder) for partition in partitions]
            # A lone partition of events is read here, since starting a process for it would take longer.
            readings = [partial(partition.read, RELEASE) for partition, _ in of_events]
            tasks, here = (tasks + readings, []) if len(readings) > 1 else (tasks, readings)
            with running(self.machine, tasks) as waiting:
                meanwhile()
                for reading in here:
                    reading()
                join = partial(self._events, rows, old, changes, [piece for _, piece in of_events])
                joined = join() if len(readings) <= 1 else None
                for done in waiting:
                    self.progress("Reading the notes" if partitions else "Reading the events", done / len(tasks))
            self.progress("Joining the index", 0)
            (events, spellings, event_keys), (text, postings) = joined or join(), join_texts(pieces)
        except (FileNotFoundError, files.DamagedError) as error:
            if not folder.is_dir():  # a rival's clean-up has taken it away
                raise FileNotFoundError(folder) from error
            if self.machine.dask_scheduler:
                raise UserError(
                    f"The Dask workers do not share {folder}, so nothing was saved. "
                    "Give each of them the data folder, under that same path."
                ) from error
            raise
        finally:
            files.remove(folder)
        notes = columns_of(log.rows("notes", positions, ["note_type", "time", "whole_day"]))
        patient_keys, link_keys = (
            self.keys["patients"][log.current("patients")],
            self.keys["hierarchy"][log.current("hierarchy")],
        )
        index = assemble_index(rows, self.settings.languages, notes, note_row, text, postings, events)
        return index, RowKeys(patient_keys, self.keys["notes"][positions], event_keys, link_keys), spellings

    def _events(
        self, rows: RowAssignment, old: Indexed | None, changes: IndexChanges | None, pieces: list[Piece[ReadEvents]]
    ) -> JoinedEvents:
        """Join the events that have just been read with those of the untouched rows."""
        log, attributes = self.log, None
        if old and changes:
            events, new_row = old.index.events, changes.new_row
            if changes.has_same_events and changes.has_same_attributes and changes.has_same_hierarchy:
                (row,) = gathered(([new_row.take(events.row[step])] for step in slices_of(len(events.row))), np.int32)
                return JoinedEvents(replace(events, row=row), old.spellings, old.keys.events)
            read, described = JoinedEvents(events, old.spellings, old.keys.events).as_read(old.index.size)
            kept = np.flatnonzero(~np.append(changes.touched_events, True)[new_row])
            pieces = [*pieces, Piece(lambda: read, kept, new_row[kept])]
            attributes = replace(described, row=new_row[described.row]) if changes.has_same_attributes else None
        records = Records(hierarchy=log.rows("hierarchy", log.current("hierarchy")))
        records = records if attributes else replace(records, patients=log.patients())
        ordered = arranged(Tables.of(records), rows._replace(note_row=rows.note_row[:0], event_row=rows.event_row[:0]))
        return join_events(pieces, attributes or read_attributes(ordered), ordered.tables.hierarchy, ordered.size)


def _pieces(partitions: Sequence[Partition], places: Ints) -> list[Piece[CountedText]]:
    starts = starts_of([len(partition.notes) for partition in partitions])
    return [
        Piece(partition.open, np.arange(stop - start), places[start:stop])
        for partition, start, stop in zip(partitions, starts[:-1], starts[1:], strict=True)
    ]


def _is_refresh_due(old: Index, index: Index, notes_changed: int) -> bool:
    return (
        len(index.stream.tokens) <= ALWAYS_REFRESHED_TOKENS
        or notes_changed > REFRESH_SHARE * len(index.notes.row)
        or index.form_headings != old.form_headings  # which change the status of words in untouched rows
    )
