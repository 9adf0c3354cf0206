"""The token stream: every note of a cohort as one array of numbers, which is read in batches of whole notes."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from anchorlab.core.arrays import Bools, Ints, position_of, run_firsts, starts_of
from anchorlab.core.text import tokenizer
from anchorlab.core.text.chunks import chunked
from anchorlab.core.text.packed_tokens import Tokens
from anchorlab.core.text.tokenizer import Layout

END = 0  # the token after each note: "", which sorts first
_GAP = -1  # stands for a line break, dash or the like until that has become the next token's layout
_CHARACTERS_PER_STEP = 20_000_000
TOKENS_PER_BATCH = 250_000
_PAST_ANY_STREAM, _BEFORE_ANY_STREAM = np.array([2**62]), np.array([-1])


@dataclass(frozen=True, eq=False)
class TokenStream:
    """The tokens of many notes. Token `k` of note `n`, as `tokenize` gives it, is at position `note_start[n] + k`."""

    vocabulary: list[str]  # sorted, so that it does not depend on the order of the notes
    tokens: Tokens  # [position] index in the vocabulary
    layout: NDArray[np.uint8]  # [position] a Layout
    note_start: Ints  # [note + 1]

    def id_of(self, token: str) -> int:
        """The token's index in the vocabulary, or -1."""
        return position_of(self.vocabulary, token)

    def in_capitals(self, positions: Ints) -> Bools:
        """Whether the token at each position was written wholly in capitals, as "ALL" is."""
        return np.asarray(self.layout[positions] & Layout.CAPITALS.value != 0)

    @cached_property
    def is_word(self) -> Bools:
        """Whether each token is a word or number rather than punctuation. Shape: [vocabulary]."""
        return np.fromiter(map(tokenizer.is_word, self.vocabulary), bool, len(self.vocabulary))

    @cached_property
    def is_number(self) -> Bools:
        """Whether each token begins with a digit. Shape: [vocabulary]."""
        return np.array([token[:1].isdecimal() for token in self.vocabulary])

    @cached_property
    def ends_sentence(self) -> Bools:
        """Whether each token closes a sentence, a paragraph or a note. Shape: [vocabulary]."""
        ends = np.array([token in tokenizer.SENTENCE_ENDS for token in self.vocabulary])
        ends[END] = True
        return ends


def build_stream(notes: Iterable[str], advance: Callable[[int], None] = lambda notes: None) -> TokenStream:
    """Tokenize the notes, calling `advance` with the number done since its last call."""
    piece_ids: defaultdict[tokenizer.Piece, int] = defaultdict(count(END + 1).__next__)
    parts = [np.zeros(0, np.int32)]
    for batch in _batches(notes):
        parts.append(_numbered_pieces(batch, piece_ids.__getitem__))
        advance(len(batch))

    read = [("", 0), *map(tokenizer.read_piece, piece_ids)]
    vocabulary = sorted({token for token, _ in read})
    ids = {token: index for index, token in enumerate(vocabulary)}
    token_of_piece = np.array([_GAP if layout and not token else ids[token] for token, layout in read])
    layout_of_piece = np.array([layout for _, layout in read], np.uint8)
    pieces = np.concatenate(parts)
    tokens: Ints = token_of_piece.astype(np.int32)[pieces]
    layout = layout_of_piece[pieces]
    del parts, pieces, read

    tokens, layout = _without(np.flatnonzero(tokens == _GAP), tokens, layout)
    tokens, layout = _without(_dots_in_names(vocabulary, tokens), tokens, layout)
    ends = np.flatnonzero(tokens == END)
    layout[ends] &= Layout.DASH.value  # the minus of "fever-" may end a note
    breaks = np.concatenate([ends, np.flatnonzero(tokens == ids.get(tokenizer.PARAGRAPH, _GAP))])
    layout[(breaks + 1) % max(len(tokens), 1)] |= Layout.NEW_LINE.value
    return TokenStream(vocabulary, tokens, layout, starts_of(np.diff(ends, prepend=-1)))


def _batches(notes: Iterable[str]) -> Iterator[list[str]]:
    batch, characters = [], 0
    for note in notes:
        batch.append(note)
        if (characters := characters + len(note)) >= _CHARACTERS_PER_STEP:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _numbered_pieces(notes: list[str], id_of: Callable[[tokenizer.Piece], int]) -> NDArray[np.int32]:
    """The id of every piece of the notes, with `END` after each note."""
    distinct, chunks = chunked(notes)
    ids, ends = array("i"), array("i", [0])
    for chunk in distinct:
        ids.extend([END] if chunk is None else map(id_of, tokenizer.pieces(chunk)))
        ends.append(len(ids))
    starts = np.frombuffer(ends, np.int32)
    lengths = np.diff(starts).take(chunks)
    at = (starts.take(chunks) - np.cumsum(lengths, dtype=np.int32) + lengths).repeat(lengths)
    at += np.arange(len(at), dtype=np.int32)
    return np.frombuffer(ids, np.int32)[at]


def _without(positions: Ints, tokens: Ints, layout: NDArray[np.uint8]) -> tuple[Ints, NDArray[np.uint8]]:
    """Take these positions out, and pass the layout of each on to the next token that stays."""
    if not len(positions):
        return tokens, layout
    kept_layout = np.delete(layout, positions)
    np.bitwise_or.at(kept_layout, positions - np.arange(len(positions)), layout[positions])
    return np.delete(tokens, positions), kept_layout


def _dots_in_names(vocabulary: list[str], tokens: Ints) -> Ints:
    """The positions of the dots that `tokenize` leaves out, as in "E. coli"."""
    dots = np.flatnonzero(tokens == position_of(vocabulary, "."))
    names = tokenizer.shortened_names()
    dots = dots[np.array([token in names for token in vocabulary])[tokens[dots + 1]]]
    follows_short_word = [tokenizer.is_shortened(vocabulary[token]) for token in tokens[dots - 1].tolist()]
    return np.asarray(dots.compress(follows_short_word))


@dataclass(frozen=True, eq=False)
class TokenBatch:
    """Some whole notes of a stream. Positions count from the first of them."""

    WIDE_GAPS: ClassVar = Layout.SPACES | Layout.NEW_CELL | Layout.DASH

    notes: slice
    offset: int  # the stream position of the batch's position 0
    tokens: Ints
    layout: NDArray[np.uint8]
    line_start: Bools  # also where a line break has become spaces, and at each cell of a table
    note_start: Ints  # [note + 1]

    def sums_by_note(self, weights: Ints | Bools) -> Ints:
        """The total weight of each note's tokens. Shapes: [vocabulary] gives [note]."""
        return np.asarray(np.add.reduceat(weights[self.tokens], self.note_start[:-1], dtype=np.int64))

    def tokens_at(self, positions: Ints) -> Ints:
        """The tokens there; a position outside the batch gives the token that ends a note."""
        return self.tokens[self._within(positions)]

    def written(self, positions: Ints, layout: Layout) -> Bools:
        """Whether the token at each position was written in any of these ways."""
        return np.asarray(self.layout[self._within(positions)] & layout.value != 0)

    def _within(self, positions: Ints) -> Ints:
        return np.maximum(np.minimum(positions, len(self.tokens) - 1), -1)


def steps(stream: TokenStream, may_start: Ints | None = None) -> Iterator[TokenBatch]:
    """The stream in batches, in order. `may_start` lists the notes at which a batch may begin; by default, any."""
    note_count = len(stream.note_start) - 1
    notes = np.arange(note_count) if may_start is None else may_start
    firsts = notes[run_firsts(stream.note_start[notes] // TOKENS_PER_BATCH)]
    for first, last in pairwise([*firsts.tolist(), note_count]):
        start, stop = int(stream.note_start[first]), int(stream.note_start[last])
        tokens = stream.tokens[start:stop].astype(np.intp)  # indexes several times faster than int32
        layout = np.asarray(stream.layout[start:stop])
        line_start = _line_starts(stream, tokens, layout)
        yield TokenBatch(
            slice(first, last), start, tokens, layout, line_start, stream.note_start[first : last + 1] - start
        )


def _line_starts(stream: TokenStream, tokens: Ints, layout: NDArray[np.uint8]) -> Bools:
    """Many exports turn line breaks into runs of spaces, which show between two words if the second has a capital."""
    line_start = layout & Layout.NEW_LINE.value != 0
    gaps = np.flatnonzero(layout & (Layout.SPACES | Layout.NEW_CELL).value != 0)
    stands_out = layout[gaps] & (Layout.NEW_CELL | Layout.CAPITALISED | Layout.CAPITALS | Layout.DASH).value != 0
    line_start[gaps[stands_out & stream.is_word[tokens[gaps - 1]] & stream.is_word[tokens[gaps]]]] = True
    return np.asarray(line_start)


def among(stream: TokenStream, tokens: Collection[str]) -> Bools:
    """Whether each token of the stream is one of these. Shape: [vocabulary]."""
    is_among = np.zeros(len(stream.vocabulary), np.bool_)
    if len(is_among) < len(tokens):
        tokens = frozenset(tokens).intersection(stream.vocabulary)
    is_among[[index for index in map(stream.id_of, tokens) if index >= 0]] = True
    return is_among


def next_of(boundaries: Ints, positions: Ints) -> Ints:
    """The first of the sorted boundaries at or after each position, or a number past any stream."""
    return np.concatenate([boundaries, _PAST_ANY_STREAM])[boundaries.searchsorted(positions)]


def last_of(boundaries: Ints, positions: Ints) -> Ints:
    """The last of the sorted boundaries before each position, or -1."""
    return np.concatenate([_BEFORE_ANY_STREAM, boundaries])[boundaries.searchsorted(positions)]


def spread(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Every position of the spans, and the span that each comes from."""
    lengths = stop - start
    span = np.arange(len(start)).repeat(lengths)
    return np.arange(len(span)) + (start - starts_of(lengths)[:-1])[span], span
