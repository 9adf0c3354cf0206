"""Pieces of an index, each with some whole rows, and the walk through them in the order of the joined index."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from anchorlab.core.arrays import Ints, run_of
from anchorlab.core.index import long_arrays
from anchorlab.core.text.packed_tokens import PackedTokens, Tokens

T = TypeVar("T")
Column: TypeAlias = NDArray[Any] | PackedTokens


@dataclass(frozen=True, eq=False)
class Piece(Generic[T]):
    """Some runs of entries, such as notes of tokens or rows of events. It is opened only while it is being read."""

    open: Callable[[], T]
    runs: Ints  # ascending
    places: Ints  # ascending: the number of each of those runs in the joined index


class Spans(NamedTuple):
    """The stretches of a piece's entries that one step takes. Shapes: [span]."""

    start: Ints
    stop: Ints
    shift: Ints  # from a position in the piece to that in the joined index

    @classmethod
    def of(cls, runs: Ints, places: Ints, starts: Ints, joined_starts: Ints) -> "Spans":
        """The spans of these runs, given where each run of the piece and of the joined index starts."""
        begins = (np.diff(runs, prepend=-2) != 1) | (np.diff(places, prepend=-2) != 1)
        start, stop = starts[runs[begins]].astype(np.int64), starts[runs[np.roll(begins, -1)] + 1].astype(np.int64)
        return cls(start, stop, joined_starts[places[begins]] - start)

    def copy(self, source: Column, target: NDArray[Any], offset: int, new_ids: Ints | None = None) -> None:
        """Copy them into the part of the joined array that begins at `offset`, perhaps renumbering the values."""
        for start, stop, shift in zip(self.start.tolist(), self.stop.tolist(), self.shift.tolist(), strict=True):
            values = source[start:stop]
            target[start + shift - offset : stop + shift - offset] = values if new_ids is None else new_ids.take(values)

    def holding(self, positions: Ints) -> tuple[Ints, Ints]:
        """Which of the ascending positions lie in them, and the shift of each of those."""
        first, last = positions.searchsorted(np.array([self.start[0], self.stop[-1]], positions.dtype))
        near = positions[first:last].astype(np.int64)
        span = run_of(self.start, near)
        held = np.flatnonzero(near < self.stop[span])
        return held + first, self.shift[span[held]]


class Step(NamedTuple, Generic[T]):
    """Some whole runs of the joined index, and what each open piece gives to them."""

    runs: range
    entries: slice
    parts: list[tuple[T, Spans]]

    def column(self, dtype: DTypeLike, of: Callable[[T], tuple[Column, Ints | None]]) -> NDArray[Any]:
        """Its stretch of a joined array. `of` gives a piece's array, and the new number of each value if it has one."""
        column = np.empty(self.entries.stop - self.entries.start, dtype)
        for piece, spans in self.parts:
            source, new_ids = of(piece)
            spans.copy(source, column, self.entries.start, new_ids)
        return column

    def shifts(self) -> Ints:
        """How far each of its entries has moved from where it was in its piece."""
        shifts = np.empty(self.entries.stop - self.entries.start, np.int64)
        for _, spans in self.parts:
            for start, stop, shift in zip(*(column.tolist() for column in spans), strict=True):
                shifts[start + shift - self.entries.start : stop + shift - self.entries.start] = shift
        return shifts


def joining_steps(pieces: Sequence[Piece[T]], starts_in: Callable[[T], Ints], starts: Ints) -> Iterator[Step[T]]:
    """Walk through the joined index, whose runs begin at `starts`. No piece may be empty."""
    waiting = sorted(pieces, key=lambda piece: int(piece.places[0]), reverse=True)
    opened: list[tuple[Piece[T], T]] = []
    for runs in long_arrays.run_batches(starts, long_arrays.STEP):
        while waiting and waiting[-1].places[0] < runs.stop:
            opened.append((piece := waiting.pop(), piece.open()))
        parts = []
        for piece, content in opened:
            taken = slice(*piece.places.searchsorted(np.array([runs.start, runs.stop], piece.places.dtype)))
            if taken.stop > taken.start:
                parts.append((content, Spans.of(piece.runs[taken], piece.places[taken], starts_in(content), starts)))
        yield Step(runs, slice(int(starts[runs.start]), int(starts[runs.stop])), parts)
        opened = [(piece, content) for piece, content in opened if piece.places[-1] >= runs.stop]


def counts_kept(values: Tokens, counts: Ints, starts: Ints, runs: Ints) -> Ints:
    """How often each value occurs in these runs, given how often it does in all. Only the other runs are read."""
    if len(runs) == len(starts) - 1:
        return counts
    counts, is_gone = counts.astype(np.int64), np.ones(len(starts) - 1, bool)
    is_gone[runs] = False
    for batch in long_arrays.run_batches(starts, long_arrays.STEP):
        if len(gone := batch.start + np.flatnonzero(is_gone[batch.start : batch.stop])):
            first, last = gone[0], gone[-1] + 1
            taken = is_gone[first:last].repeat(np.diff(starts[first : last + 1]))
            counts -= np.bincount(values[starts[first] : starts[last]][taken], minlength=len(counts))
            long_arrays.keep_small()
    return counts


def renumbering(names: Sequence[T], ids: dict[T, int]) -> Ints:
    """The id of each name, or -1."""
    return np.fromiter(map(ids.get, names, repeat(-1)), np.int32, len(names))


def ids_of(names: Sequence[T]) -> dict[T, int]:
    """The place of each name in the list."""
    return dict(zip(names, range(len(names)), strict=True))
