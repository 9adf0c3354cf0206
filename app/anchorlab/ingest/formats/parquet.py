"""Read Parquet files."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from anchorlab.core.errors import UserError
from anchorlab.core.records.spool import in_arrow, slices, spooled, text_column
from anchorlab.ingest.source import files
from anchorlab.ingest.source.files import HEAD_LINES, File
from anchorlab.ingest.source.header import HeaderChoice
from anchorlab.ingest.source.table import FoundTable, Table, as_text, line_index, make_table

_BATCH_ROWS = 20_000
_READ_AT_ONCE = 2**20  # bytes of a column


def is_parquet(file: File) -> bool:
    """Whether the file begins as Parquet does."""
    return file.start(4) == b"PAR1"


def find_tables(file: File, headers: HeaderChoice, notices: list[str]) -> list[FoundTable]:
    """The file's one table."""
    return [FoundTable(_read(file, whole=False), partial(_read, file, whole=True), file.named, file)]


def _read(file: File, whole: bool) -> Table:
    with file.seekable() as content:
        try:
            parquet = pq.ParquetFile(content, buffer_size=_READ_AT_ONCE, pre_buffer=False)
            names = _flattened(parquet.schema_arrow.empty_table()).column_names
            columns = [list[pa.Array]() for _ in names]
            for batch in _batches(file, parquet, whole):
                for chunks, column in zip(columns, _flattened(pa.table(batch)).columns, strict=True):
                    chunks.append(spooled(in_arrow(_column_text(column)).combine_chunks()))
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # the fault is the disk's, and not the file's
                raise
            raise UserError(f"{file.name} cannot be read as Parquet: {error}. Export it again.") from error
    cells = pd.DataFrame(dict(enumerate(map(text_column, columns))), copy=False)
    return make_table(file.name, names, cells.set_axis(line_index(np.arange(1, len(cells) + 1))))


def _batches(file: File, parquet: pq.ParquetFile, whole: bool) -> Iterator[pa.RecordBatch]:
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    file.allowance.check(sum(group.total_byte_size for group in groups))
    head = next(parquet.iter_batches(HEAD_LINES, use_threads=False), None)
    if head is None or not whole:
        yield from filter(None, [head])
        return
    size, batch_rows = 0, min(_BATCH_ROWS, next(slices(len(head), head.nbytes)).stop)
    for batch in parquet.iter_batches(batch_rows, use_threads=False):
        size += batch.nbytes
        if size > files.MAX_UNPACKED_BYTES:  # repeated values take no room in the sizes above
            file.allowance.check(size)
        yield batch


def _flattened(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def _column_text(column: pa.ChunkedArray) -> "pd.Series[str]":
    kind = column.type
    if pa.types.is_float32(kind):  # widened to a double, 0.1 would read 0.100000001490116
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_decimal(kind):
        return pd.Series([as_text(value) for value in column.to_pylist()], dtype="str")
    text: pd.Series[str] = column.cast(pa.large_string()).to_pandas().astype("str")
    return text.str.replace(r"\r\n?", "\n", regex=True).str.replace("\0", " ")
