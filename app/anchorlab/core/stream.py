"""The token stream: every note of a cohort as one array of numbers."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

import numpy as np

from anchorlab.core import text
from anchorlab.core.arrays import Bools, Ints, place_of, starts_of

END = 0  # the token after each note: "", which sorts first
_NOTES_PER_STEP = 5_000
# Remembering chunks saves about a third of the time to tokenize. These bounds keep the memory for it modest.
_MAX_CHUNKS = 500_000
_MAX_CHUNK_LENGTH = 40


@dataclass(frozen=True, eq=False)
class TokenStream:
    """Token `k` of note `n`, as `text.tokenize` gives it, is at position `note_start[n] + k`."""

    vocabulary: list[str]  # sorted, so that it does not depend on the order of the notes
    tokens: Ints  # [position] place in the vocabulary
    line_start: Bools  # [position] first token of its line
    note_start: Ints  # [note + 1]

    def id_of(self, token: str) -> int:
        """The token's place in the vocabulary, or -1."""
        return place_of(self.vocabulary, token)

    @cached_property
    def is_word(self) -> Bools:
        """[vocabulary] a word or number rather than punctuation."""
        return np.array([text.is_word(token) for token in self.vocabulary])

    @cached_property
    def is_number(self) -> Bools:
        """[vocabulary] begins with a digit."""
        return np.array([token[:1].isdecimal() for token in self.vocabulary])

    @cached_property
    def ends_sentence(self) -> Bools:
        """[vocabulary] closes a sentence, a paragraph or a note."""
        ends = np.array([token in text.SENTENCE_ENDS for token in self.vocabulary])
        ends[END] = True
        return ends


class _PackedChunks(dict[str, bytes]):
    """A chunk's pieces as packed 32-bit ids, numbered as they are first met."""

    def __init__(self) -> None:
        self.piece_ids: defaultdict[str, int] = defaultdict(count(1).__next__, {"": END})

    def __missing__(self, chunk: str) -> bytes:
        packed = array("i", map(self.piece_ids.__getitem__, text.pieces(chunk))).tobytes()
        if len(self) >= _MAX_CHUNKS:
            self.clear()
        if len(chunk) <= _MAX_CHUNK_LENGTH:
            self[chunk] = packed
        return packed


def build_stream(notes: Iterable[str], advance: Callable[[int], None] = lambda notes: None) -> TokenStream:
    """Tokenize the notes, calling `advance` with the number done since its last call."""
    known = _PackedChunks()
    end = array("i", [END]).tobytes()
    packed = bytearray()
    remaining = iter(notes)
    while step := list(islice(remaining, _NOTES_PER_STEP)):
        packed += end.join([b"".join(map(known.__getitem__, text.chunks(note))) for note in step]) + end
        advance(len(step))

    token_of_piece = [text.token_of(piece) for piece in known.piece_ids]
    vocabulary = sorted(set(token_of_piece) - {text.LINE_BREAK})
    ids = {token: place for place, token in enumerate(vocabulary)} | {text.LINE_BREAK: -1}
    tokens = np.array([ids[token] for token in token_of_piece], np.int32)[np.frombuffer(packed, np.int32)]
    del known, packed

    breaks_line = (tokens <= END) | (tokens == ids.get(text.PARAGRAPH, END))
    line_start = np.roll(breaks_line, 1)[tokens >= 0]
    tokens = tokens[tokens >= 0]
    return TokenStream(vocabulary, tokens, line_start, starts_of(np.diff(np.flatnonzero(tokens == END), prepend=-1)))
