"""Walk a token stream a few notes at a time, so that working arrays stay small however large the cohort is."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from anchorlab.core.arrays import Bools, Ints, run_firsts, starts_of
from anchorlab.core.stream import TokenStream

TOKENS_PER_STEP = 250_000
_PAST_ANY_STREAM, _BEFORE_ANY_STREAM = np.array([2**62]), np.array([-1])


@dataclass(frozen=True, eq=False)
class Step:
    """Some whole notes of a stream. Positions count from the first of them."""

    notes: slice
    offset: int  # the stream position of the step's position 0
    tokens: Ints
    line_start: Bools
    note_start: Ints  # [note + 1]

    def tokens_at(self, positions: Ints) -> Ints:
        """The tokens there; a position outside the step gives the token that ends a note."""
        return self.tokens[np.maximum(np.minimum(positions, len(self.tokens) - 1), -1)]


def steps(stream: TokenStream, may_start: Ints | None = None) -> Iterator[Step]:
    """The stream in order. `may_start` lists the notes at which a step may begin; by default, any."""
    note_count = len(stream.note_start) - 1
    notes = np.arange(note_count) if may_start is None else may_start
    firsts = notes[run_firsts(stream.note_start[notes] // TOKENS_PER_STEP)]
    for first, last in pairwise([*firsts.tolist(), note_count]):
        start, stop = int(stream.note_start[first]), int(stream.note_start[last])
        yield Step(
            slice(first, last),
            start,
            stream.tokens[start:stop].astype(np.intp),  # indexes several times faster than int32
            np.asarray(stream.line_start[start:stop]),
            stream.note_start[first : last + 1] - start,
        )


def among(stream: TokenStream, tokens: Collection[str]) -> Bools:
    """[vocabulary] is one of these tokens."""
    found = np.zeros(len(stream.vocabulary), np.bool_)
    if len(found) < len(tokens):
        tokens = frozenset(tokens).intersection(stream.vocabulary)
    found[[place for place in map(stream.id_of, tokens) if place >= 0]] = True
    return found


def next_of(places: Ints, positions: Ints) -> Ints:
    """The first of the sorted places at or after each position, or a number past any stream."""
    return np.concatenate([places, _PAST_ANY_STREAM])[places.searchsorted(positions)]


def last_of(places: Ints, positions: Ints) -> Ints:
    """The last of the sorted places before each position, or -1."""
    return np.concatenate([_BEFORE_ANY_STREAM, places])[places.searchsorted(positions)]


def spread(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Every position of the spans, and the span that each comes from."""
    lengths = stop - start
    span = np.arange(len(start)).repeat(lengths)
    return np.arange(len(span)) + (start - starts_of(lengths)[:-1])[span], span
