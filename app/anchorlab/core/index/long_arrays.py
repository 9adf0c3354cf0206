"""Make arrays that are as long as a cohort's text or events a step at a time, in files and on several cores.

Outside `building_in` the same code runs on one core and in memory, which suits the scoring of a few records.
"""

import mmap
import secrets
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from anchorlab.core.arrays import Ints, grouped, run_firsts
from anchorlab.core.records.spool import release_mapping, release_pages
from anchorlab.core.text.packed_tokens import Tokens

T = TypeVar("T")
U = TypeVar("U")
Array: TypeAlias = NDArray[Any]

STEP = 1_000_000  # entries
HELD_BYTES = 16_000_000  # of one array; a longer one goes to a file
SORTED_AT_ONCE = 2_000_000  # entries
_HEADER_BYTES = 128  # of a .npy file with one dimension, whatever its length
_RELEASE_SECONDS = 0.05
_PARTS_MAPPED = 32
_MOST_THREADS = 4  # each holds a step


@dataclass
class _Building:
    folder: Path
    cores: int
    released_at: float = 0


_building: ContextVar[_Building | None] = ContextVar("building", default=None)
_mappings: weakref.WeakKeyDictionary[mmap.mmap, Path | None] = weakref.WeakKeyDictionary()  # with any unsaved file


@contextmanager
def building_in(folder: Path, cores: int) -> Iterator[None]:
    """Meanwhile, write long arrays to this folder, which is made when it is needed, and use up to so many cores."""
    token = _building.set(_Building(folder, min(cores, _MOST_THREADS)))
    try:
        yield
    finally:
        _building.reset(token)


def keep_small() -> None:
    """While building, let go of the mapped pages that have been read. They come back by themselves if needed."""
    if (building := _building.get()) and time.monotonic() - building.released_at > _RELEASE_SECONDS:
        release_pages()
        for reference in _mappings.keyrefs():
            release_mapping(reference())
        building.released_at = time.monotonic()


def mapped(array: Array, unsaved: Path | None = None) -> Array:
    """A read-only `np.memmap` as a plain array, whose pages `keep_small` can let go of."""
    if (mapping := _mapping_of(array)) is not None:
        _mappings[mapping] = unsaved
    return np.asarray(array)


def take_file(array: Array) -> Path | None:
    """The .npy file that a `GrowingArray` wrote this very array to, if any. The caller may move it."""
    mapping = _mapping_of(array)
    if mapping is None or len(mapping) != _HEADER_BYTES + array.nbytes or array.ndim != 1:
        return None
    file, _mappings[mapping] = _mappings.get(mapping), None
    return file


def _mapping_of(array: Any) -> mmap.mmap | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, mmap.mmap) else None


class GrowingArray:
    """An array that is written from its start to its end, and only then read."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype, self.length = np.dtype(dtype), 0
        self._held: list[Array] = []
        self._file: Path | None = None

    def add(self, values: Array) -> None:
        """Append values, which must not be changed afterwards."""
        self._held.append(np.ascontiguousarray(values, self.dtype))
        self.length += len(values)
        if self.length * self.dtype.itemsize > HELD_BYTES and (building := _building.get()):
            if self._file is None:
                building.folder.mkdir(exist_ok=True)
                self._file = building.folder / f"{secrets.token_hex(8)}.npy"
                self._file.write_bytes(bytes(_HEADER_BYTES))
            with self._file.open("r+b") as file:  # not through a mapping, where a full disk would be a crash
                file.seek(0, 2)
                file.writelines(part.view(np.uint8).data for part in self._held)
            self._held.clear()

    def finished(self) -> Array:
        """All the values. A file that they are in is deleted with them, unless it has been taken."""
        if self._file is None:
            return self._held[0] if len(self._held) == 1 else np.concatenate([np.zeros(0, self.dtype), *self._held])
        with self._file.open("r+b") as file:
            header = {"descr": self.dtype.str, "fortran_order": False, "shape": (self.length,)}
            np.lib.format.write_array_header_1_0(file, header)
            assert file.tell() == _HEADER_BYTES
        array = np.memmap(self._file, self.dtype, "r", _HEADER_BYTES, self.length)
        weakref.finalize(_mapping_of(array), _delete, self._file)
        return mapped(array, self._file)


def _delete(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def gathered(steps: Iterable[Sequence[Array]], *types: DTypeLike) -> list[Array]:
    """Columns of these types, of which each step gives the next stretch."""
    columns = [GrowingArray(dtype) for dtype in types]
    for step in steps:
        for column, values in zip(columns, step, strict=True):
            column.add(values)
        keep_small()
    return [column.finished() for column in columns]


def slices_of(stop: int, first: int = 0) -> Iterator[slice]:
    """The positions of a long array, a step at a time."""
    for start in range(first, stop, STEP):
        yield slice(start, min(start + STEP, stop))
        keep_small()


def run_batches(starts: Ints, size: int) -> list[range]:
    """Every run, in batches of about `size` entries. `starts` has the start of each run, and the end of the last."""
    if starts[-1] <= size:
        return [range(len(starts) - 1)] if len(starts) > 1 else []
    cuts = np.searchsorted(starts, np.arange(size, int(starts[-1]), size, dtype=starts.dtype))
    return [range(first, last) for first, last in pairwise(sorted({0, *cuts.tolist(), len(starts) - 1}))]


def counts_of(values: Tokens, size: int) -> Ints:
    """`bincount`, without its copy of the whole array at 8 bytes an entry. The values are below `size`."""
    counts = np.zeros(size, np.int64)
    for step in slices_of(len(values)):
        counts += np.bincount(values[step], minlength=size)
    return counts


def on_cores(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map`, for a function that spends its time in NumPy or SciPy. Only a few results are held at a time."""
    if (building := _building.get()) is None or building.cores == 1:
        for item in items:
            yield function(item)
            keep_small()
        return
    with ThreadPoolExecutor(building.cores) as pool:
        begun: deque[Future[U]] = deque()
        for item in items:
            begun.append(pool.submit(function, item))
            if len(begun) > building.cores:
                yield begun.popleft().result()
                keep_small()
        while begun:
            yield begun.popleft().result()


def by_key(
    read: Callable[[T], Sequence[Array]], steps: Sequence[T], start: Ints, *types: DTypeLike
) -> Iterator[list[Array]]:
    """Sort the entries of a long table by key, stably, and give their columns a stretch at a time.

    `read` gives a step's keys and then its columns, which have these types. `start` is where each key's entries will
    begin, and where the last one's end. Each step is sorted by itself, and then the steps are merged by ranges of keys.
    """
    size = len(start) - 1
    is_long = np.diff(start) > SORTED_AT_ONCE  # such a key has a range of its own, which needs no sorting
    cuts = np.append(np.union1d(run_firsts(start[:-1] // SORTED_AT_ONCE), np.flatnonzero(is_long)), size)
    bounds: list[Ints] = []  # [step][cut] where it lies among the sorted steps

    def sort(step: T) -> tuple[Ints, list[Array]]:
        keys, *columns = read(step)
        key_start, order = grouped(keys, size)
        return key_start[cuts].astype(np.int64), [column.take(order) for column in (keys, *columns)]

    def sorted_steps() -> Iterator[list[Array]]:
        for key_start, columns in on_cores(sort, steps):
            bounds.append(key_start + (bounds[-1][-1] if bounds else 0))
            yield columns

    keys, *columns = gathered(sorted_steps(), np.int32, *types)

    def merges() -> Iterator[list[slice]]:
        for cut, key in enumerate(cuts[:-1]):
            parts = [slice(*step[cut : cut + 2]) for step in bounds]
            yield from ([part] for part in parts) if is_long[key] or not parts else [parts]

    def merge(parts: list[slice]) -> list[Array]:
        if len(parts) == 1:
            return [column[parts[0]] for column in columns]
        order = grouped(_copied(keys, parts), size)[1]
        return [_copied(column, parts).take(order) for column in columns]

    return on_cores(merge, merges())


def _copied(array: Array, parts: Sequence[slice]) -> Array:
    """Stretches from all over an array. Linux can map 2 MB around each, so the pages are let go of on the way."""
    copies = []
    for first in range(0, len(parts), _PARTS_MAPPED):
        copies.append(np.concatenate([array[part] for part in parts[first : first + _PARTS_MAPPED]]))
        release_mapping(_mapping_of(array))
    return np.concatenate(copies)


def position_type(length: int) -> DTypeLike:
    """The narrower of the two types that NumPy and SciPy index with, that can hold every position up to this one."""
    return np.int32 if length <= np.iinfo(np.int32).max else np.int64
