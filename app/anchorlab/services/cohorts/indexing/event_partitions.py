"""Partitions of events: those of some whole rows, in a folder from which any process or machine can read them."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from anchorlab.core.arrays import Bools, Ints, grouped, starts_of
from anchorlab.core.index.entries import ReadEvents, read_events
from anchorlab.core.index.long_arrays import counts_of, keep_small, run_batches
from anchorlab.core.index.pieces import Piece
from anchorlab.core.records.columns import sorted_by
from anchorlab.core.records.log import Log
from anchorlab.core.records.ordering import EVENT_ORDER
from anchorlab.services.cohorts.indexing.partitions import check_release
from anchorlab.store import files

PARTITION_EVENTS = 500_000
_NUMBERS = ("time", "whole_day", "row", "key")


@dataclass(frozen=True)
class EventPartition:
    """A partition whose events have been written. Each of the files has one batch of them, under its number."""

    folder: Path
    number: int
    files: int
    rows: int

    def read(self, release: str) -> None:
        """Sort and read the events, and save the result. It needs no database, and can be repeated."""
        check_release(release)
        batches = []
        for name in range(self.files):
            with (self.folder / f"events-{name}.arrow").open("rb") as file:
                batches.append(pa.ipc.open_file(file).get_batch(self.number))
        table = pa.Table.from_batches(batches).combine_chunks()
        del batches
        columns = {name: table[name].to_numpy() if name in _NUMBERS else table[name] for name in table.column_names}
        columns, _ = sorted_by(columns, EVENT_ORDER, columns["row"])
        files.save(read_events(columns, columns["row"], self.rows, columns["key"]), self._result)

    def open(self) -> ReadEvents:
        """What `read` made of it."""
        return files.load(ReadEvents, self._result)

    @property
    def _result(self) -> Path:
        return self.folder / f"events-read-{self.number}"


def write_event_partitions(
    log: Log, keys: Ints, event_row: Ints, is_read: Bools, folder: Path
) -> list[tuple[EventPartition, Piece[ReadEvents]]]:
    """Divide the events of the rows that are read. `event_row` has the row of each of the log's current events.

    The log is read once, in its own order and a batch at a time, since a row's events may lie anywhere in it.
    """
    counts = counts_of(event_row, len(is_read))
    rows = np.flatnonzero(is_read & (counts > 0))
    groups = [rows[group.start : group.stop] for group in run_batches(starts_of(counts[rows]), PARTITION_EVENTS)]
    number_of, place_of = np.zeros((2, len(is_read)), np.int32)
    for number, group in enumerate(groups):
        number_of[group], place_of[group] = number, np.arange(len(group))

    current, written = log.current("events"), 0
    for start in range(0, len(current) if groups else 0, PARTITION_EVENTS):
        at = start + np.flatnonzero(is_read[event_row[start : start + PARTITION_EVENTS]])
        if len(at):
            table = pa.Table.from_pandas(log.rows("events", current[at], EVENT_ORDER), preserve_index=False, nthreads=1)
            table = table.append_column("row", [place_of[event_row[at]]]).append_column("key", [keys[current[at]]])
            _write(table, *grouped(number_of[event_row[at]], len(groups)), folder / f"events-{written}.arrow")
            written += 1
        keep_small()
    partitions = (EventPartition(folder, number, written, len(group)) for number, group in enumerate(groups))
    return [
        (partition, Piece(partition.open, np.arange(len(group)), group))
        for partition, group in zip(partitions, groups, strict=True)
    ]


def _write(table: pa.Table, starts: Ints, order: Ints, path: Path) -> None:
    """Each batch is a copy, since for an empty slice of text, Arrow writes the offsets of every row."""
    (batch,) = table.replace_schema_metadata().combine_chunks().to_batches()
    with path.open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
        for start, stop in pairwise(starts.tolist()):
            writer.write_batch(batch.take(order[start:stop]))
