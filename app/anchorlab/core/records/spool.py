"""Keep an import's long columns in mapped files, which the system can move out of memory, and work on them in batches.

A spooled column is an ordinary column to pandas, Arrow and NumPy. But an operation that makes a new column from it
makes all of that in memory, and Arrow's `take` first copies the whole of the old one. The functions here do neither.
"""

import io
import mmap
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar
from weakref import ref

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.records.columns import picked
from anchorlab.core.records.tables import TEXT

Column: TypeAlias = "pd.Series[Any]"
Numbers = TypeVar("Numbers", bound=NDArray[Any])

BATCH_BYTES = 8_000_000
HELD_BYTES = 32_000_000  # stay in memory, so that a small import writes no file
SMALLEST_BYTES = 4_096  # anything shorter takes less memory than its description would
_FILE_BYTES = 2**28  # each mapping keeps a file open, so there must be few
_ALIGNMENT = 64
_RESIDENT_SECONDS = 0.1
_TEXTS_PER_CHUNK = 20_000


class _Spool:
    """Files without names, which no kill can leave behind. Each is gone once nothing refers to what it holds."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.held, self.closing = folder, 0, ExitStack()
        self._mappings: list[ref[mmap.mmap]] = []
        self._writing = self.closing.enter_context(ExitStack())
        self._last: tuple[IO[bytes], mmap.mmap] | None = None

    def wants(self, size: int) -> bool:
        self.held += size
        return self.held > HELD_BYTES and size >= SMALLEST_BYTES

    def write(self, content: memoryview) -> memoryview:
        """The same bytes, in a file. They are not written through the mapping, where a full disk would be a crash."""
        if self._last is None or self._last[0].tell() + content.nbytes > len(self._last[1]):
            self._writing.close()
            file: IO[bytes] = self._writing.enter_context(tempfile.TemporaryFile(dir=self.folder))  # noqa: SIM115
            file.truncate(max(_FILE_BYTES, content.nbytes + _ALIGNMENT))
            self._last = file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._mappings.append(ref(self._last[1]))
            if len(self._mappings) == 1:
                self._keep_releasing()
        file, mapping = self._last
        start = file.tell()
        file.writelines([content, bytes(-content.nbytes % _ALIGNMENT)])
        file.flush()
        return memoryview(mapping)[start : start + content.nbytes]

    def release(self) -> None:
        for reference in self._mappings:
            release_mapping(reference())

    def _keep_releasing(self) -> None:
        """One pass over a whole column would otherwise leave it all counted as this process's memory."""
        ended = threading.Event()

        def run() -> None:
            while not ended.wait(_RESIDENT_SECONDS):
                self.release()

        thread = threading.Thread(target=run, name="spool", daemon=True)
        thread.start()
        self.closing.callback(thread.join)
        self.closing.callback(ended.set)


_current: ContextVar[_Spool | None] = ContextVar("spool", default=None)


@contextmanager
def spooling(folder: Path) -> Iterator[None]:
    """Spool to this folder meanwhile, unless that is being done already. At other times, all stays in memory."""
    spool = _current.get() or _Spool(folder)
    token = _current.set(spool)
    try:
        yield
    finally:
        _current.reset(token)
        if _current.get() is None:
            spool.closing.close()


def release_mapping(mapping: mmap.mmap | None) -> None:
    """Let go of the pages of a mapped file, where the system allows it."""
    if mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)


def release_pages() -> None:
    """Let go of the spooled pages that have been read. They come back by themselves when they are needed."""
    if spool := _current.get():
        spool.release()


def spooled(array: pa.Array) -> pa.Array:
    """The same Arrow array, in the spool."""
    if (spool := _current.get()) is None or not spool.wants(array.nbytes):
        return array
    batch = pa.record_batch([array], [""])
    return pa.ipc.read_record_batch(pa.py_buffer(spool.write(memoryview(batch.serialize()))), batch.schema).column(0)


def spooled_numbers(numbers: Numbers) -> Numbers:
    """The same one-dimensional NumPy array, in the spool, where it cannot be changed."""
    if (spool := _current.get()) is None or not spool.wants(numbers.nbytes):
        return numbers
    written = spool.write(np.ascontiguousarray(numbers).view(np.uint8).data)
    return np.frombuffer(written, numbers.dtype)  # type: ignore[return-value]


def spooled_stream(chunks: Iterable[bytes]) -> IO[bytes]:
    """The bytes as a stream that can be read in any order, until the spooling ends."""
    stream: IO[bytes] = io.BytesIO()
    if spool := _current.get():
        stream = tempfile.SpooledTemporaryFile(BATCH_BYTES, dir=str(spool.folder))  # noqa: SIM115
        spool.closing.enter_context(stream)
    for chunk in chunks:  # `writelines` would hold them all before it turned to the file
        stream.write(chunk)
    stream.seek(0)
    return stream


class SpooledTexts:
    """A list of texts that only grows, and of which only the end is in memory."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._chunks: list[pa.Array] = []
        self._starts, self._end, self._end_size = [0], list(texts), 0

    def __len__(self) -> int:
        return self._starts[-1] + len(self._end)

    def __getitem__(self, position: int) -> str:
        chunk = bisect_right(self._starts, position) - 1
        position -= self._starts[chunk]
        return self._end[position] if chunk == len(self._chunks) else str(self._chunks[chunk][position].as_py())

    def append(self, text: str) -> None:
        """Add a text at the end."""
        self._end.append(text)
        self._end_size += len(text)
        if self._end_size >= BATCH_BYTES or len(self._end) >= _TEXTS_PER_CHUNK:
            self._spool_end()

    def column(self) -> "pd.Series[str]":
        """All the texts."""
        self._spool_end()
        return text_column(self._chunks)

    def _spool_end(self) -> None:
        self._chunks.append(spooled(pa.array(self._end, pa.large_string())))
        self._starts.append(len(self))
        self._end, self._end_size = [], 0


def in_arrow(column: Column) -> pa.ChunkedArray:
    """A column of text as Arrow holds it."""
    texts = pa.array(column.array)
    texts = texts if texts.type == pa.large_string() else texts.cast(pa.large_string())
    return texts if isinstance(texts, pa.ChunkedArray) else pa.chunked_array([texts])


def text_column(parts: Iterable[Any], index: "pd.Index[Any] | None" = None) -> "pd.Series[str]":
    """Arrow arrays of text, chunked or not, as one column."""
    chunks = [chunk for part in parts for chunk in getattr(part, "chunks", [part])]
    return pd.Series(pd.array(pa.chunked_array(chunks, pa.large_string()), TEXT, copy=False), index, copy=False)


def repeated(text: str, index: "pd.Index[Any]") -> "pd.Series[str]":
    """A column with one text on every row, which takes hardly any memory."""
    chunk = pa.repeat(pa.scalar(text, pa.large_string()), max(1, min(len(index), BATCH_BYTES // (8 + len(text)))))
    return text_column((chunk[: len(index) - start] for start in range(0, len(index), len(chunk))), index)


def slices(rows: int, size: int) -> Iterator[slice]:
    """Divide rows that take so many bytes in all into batches. There is always at least one."""
    step = max(1, rows * BATCH_BYTES // max(size, 1))
    for start in range(0, max(rows, 1), step):
        yield slice(start, start + step)
        if step < rows:
            release_pages()


def batches_of(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows, a batch at a time."""
    return (rows.iloc[batch] for batch in slices(len(rows), sum(column.array.nbytes for _, column in rows.items())))


def by_batches(function: Callable[..., Column], *columns: Column) -> Column:
    """`function(*columns)`, where it treats each row by itself. Text that differs from the first one's is spooled."""
    first, size = columns[0], sum(column.array.nbytes for column in columns)
    if size < SMALLEST_BYTES:
        return function(*columns)
    parts = []
    for batch in slices(len(first), size):
        given = [column.iloc[batch] for column in columns]
        result = function(*given)
        if result.dtype != TEXT:
            parts.append(result.to_numpy())
        elif given[0].dtype == TEXT and in_arrow(result).equals(in_arrow(given[0])):
            parts.append(in_arrow(given[0]))
        else:
            parts.append(spooled(in_arrow(result).combine_chunks()))
    if isinstance(parts[0], np.ndarray):
        return pd.Series(np.concatenate(parts), first.index, name=first.name, copy=False)
    return text_column(parts, first.index).rename(first.name)


def number_column(numbers: NDArray[Any], index: "pd.Index[Any] | None" = None) -> Column:
    """Numbers or times as a spooled column."""
    return pd.Series(spooled_numbers(numbers), index, copy=False)


def texts_at(texts: pa.ChunkedArray, positions: Ints) -> pa.ChunkedArray:
    """The texts at these positions, spooled. A long run of consecutive ones stays where it is."""
    chunks, size = [], texts.get_total_buffer_size()  # `nbytes` would read from every chunk
    for batch in slices(len(positions), len(positions) * size // max(len(texts), 1)):
        some = positions[batch]
        if len(some) and (np.diff(some) == 1).all():
            chunks += texts[some[0] : some[-1] + 1].chunks
        else:
            chunks.append(spooled(picked(texts, some).combine_chunks()))
    return pa.chunked_array(chunks, pa.large_string())


def rows_at(rows: pd.DataFrame, positions: Ints) -> pd.DataFrame:
    """`rows.take(positions)`, spooled."""
    if len(positions) == len(rows) and (positions[1:] > positions[:-1]).all():
        return rows
    index = pd.Index(spooled_numbers(rows.index.take(positions).to_numpy()), copy=False)

    def taken(column: Column) -> Column:
        if column.dtype == TEXT and (len(column) >= SMALLEST_BYTES or column.array.nbytes >= SMALLEST_BYTES):
            return text_column([texts_at(in_arrow(column), positions)], index)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
            return number_column(column.to_numpy()[positions], index)
        return pd.Series(column.array.take(positions), index, column.dtype, copy=False)

    columns = {number: taken(column) for number, (_, column) in enumerate(rows.items())}
    return pd.DataFrame(columns, index, copy=False).set_axis(rows.columns, axis=1)


def stacked(*parts: pd.DataFrame) -> pd.DataFrame:
    """Frames with the same columns, one below the other and numbered afresh. Their text stays where it is."""
    if len(filled := [part for part in parts if len(part)] or parts[:1]) == 1:
        return filled[0].reset_index(drop=True)
    rows = pd.concat(filled, ignore_index=True)
    return rows.assign(time=number_column(rows["time"].to_numpy())) if "time" in rows else rows


def kept(rows: pd.DataFrame, wanted: "pd.Series[bool] | Bools") -> pd.DataFrame:
    """`rows[wanted]`, spooled, and without a copy in the usual case that all are wanted."""
    return rows if wanted.all() else rows_at(rows, np.flatnonzero(wanted))
