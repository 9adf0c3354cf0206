"""A copy of the log's rows without their text, kept with the index, which spares a change reading them all again."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from anchorlab.core.arrays import Ints
from anchorlab.core.records.log import COLUMNS, KINDS, Kind, Log
from anchorlab.core.records.spool import batches_of, number_column, repeated, spooled, spooled_numbers, text_column
from anchorlab.store import files
from anchorlab.store.log_entries import keys_of, runs_of

_NAME = "log-copy"
_ROWS_PER_READ = 200_000
_MOST_LEFT_OUT = 0.02  # the share of rows that may be newer than the copy, and so be read from the database


@dataclass(frozen=True, eq=False)
class _Copy:
    """Each has one array for each of `KINDS`."""

    runs: tuple[Ints, ...]  # of the keys
    parquet: tuple[NDArray[np.uint8], ...]


def cached_rows(folder: Path) -> dict[Kind, tuple[pd.DataFrame, Ints]] | None:
    """The tables in a version's folder, with their keys, unless they are missing or damaged."""
    if (copy := _copy_in(folder)) is None:
        return None
    rows = {}
    for kind, runs, parquet in zip(KINDS, copy.runs, copy.parquet, strict=True):
        table = _from_parquet(parquet)
        if kind == "notes":
            table["text"] = repeated("", table.index)
        rows[kind] = table[list(COLUMNS[kind])], spooled_numbers(keys_of(runs))
    return rows


def cache_rows(folder: Path, log: Log, keys: Mapping[Kind, Ints], earlier_folder: Path | None) -> None:
    """Save the rows that the log names. The earlier version's copy is used again if it only lacks a few new rows."""
    named = {kind: log.named(kind) for kind in KINDS}
    named_keys = tuple(keys[kind] if named[kind].all() else spooled_numbers(keys[kind][named[kind]]) for kind in KINDS)
    copy = _copy_in(earlier_folder) if earlier_folder else None
    copied = [spooled_numbers(keys_of(runs)) for runs in copy.runs] if copy else []
    if not (
        copy
        and all(np.array_equal(old, new[: len(old)]) for old, new in zip(copied, named_keys, strict=True))
        and sum(map(len, copied)) >= (1 - _MOST_LEFT_OUT) * sum(map(len, named_keys))
    ):
        runs = tuple(np.array(runs_of(some), np.int64).ravel() for some in named_keys)
        copy = _Copy(runs, tuple(_as_parquet(log, kind, np.flatnonzero(named[kind])) for kind in KINDS))
    files.save(copy, folder / _NAME)


def _copy_in(folder: Path) -> _Copy | None:
    try:
        return files.load(_Copy, folder / _NAME)
    except files.DamagedError:
        return None


def _as_parquet(log: Log, kind: Kind, positions: Ints) -> NDArray[np.uint8]:
    rows = log.rows(kind, positions, [name for name in COLUMNS[kind] if name != "text"])
    schema, written = pa.Schema.from_pandas(rows.head(0), preserve_index=False), pa.BufferOutputStream()
    with pq.ParquetWriter(written, schema, compression="zstd", write_statistics=False) as writer:
        for batch in batches_of(rows):
            writer.write(pa.Table.from_pandas(batch, schema, preserve_index=False, nthreads=1))
    return spooled_numbers(np.frombuffer(written.getvalue(), np.uint8))


def _from_parquet(parquet: NDArray[np.uint8]) -> pd.DataFrame:
    file = pq.ParquetFile(pa.BufferReader(pa.py_buffer(parquet)), pre_buffer=False)
    columns = {}
    for field in file.schema_arrow:
        batches = file.iter_batches(_ROWS_PER_READ, columns=[field.name], use_threads=False)
        if pa.types.is_large_string(field.type):
            columns[field.name] = text_column(spooled(batch.column(0)) for batch in batches)
        else:  # Parquet has no unit as coarse as the second
            kind = pa.timestamp("s") if field.name == "time" else field.type
            values = pa.chunked_array([batch.column(0).cast(kind) for batch in batches], kind)
            columns[field.name] = number_column(values.to_numpy())
    return pd.DataFrame(columns, copy=False)
