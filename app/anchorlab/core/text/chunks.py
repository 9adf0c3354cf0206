"""Cut many notes into chunks, which recur, so that the tokenizer reads each distinct one only once.

A chunk ends after a space that has no other space, bullet or "#" beside it: no piece depends on what is across that.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.text.tokenizer import HEADING, LINE_BULLETS

SHORTEST_CUT = 4_000  # characters in all; less than this is read sooner than it is cut
_BETWEEN_NOTES = b"\xff"  # which UTF-8 never holds
_LONGEST_CHARACTER = 3  # bytes, of a space or bullet
_LAST_SPACE = 0x3000


def chunked(notes: Sequence[str]) -> tuple[list[str | None], Ints]:
    """The distinct chunks, and which of them each one is. None is the chunk that follows each note."""
    if sum(map(len, notes)) < SHORTEST_CUT:
        return [*notes, None], np.column_stack([np.arange(len(notes)), np.full(len(notes), len(notes))]).ravel()
    margin = [b""] * _LONGEST_CHARACTER
    written = _BETWEEN_NOTES.join([*margin, *(note.encode("utf-8", "surrogatepass") for note in notes), *margin])
    text = np.frombuffer(written, np.uint8)
    spaces, is_end = np.flatnonzero(text == ord(" ")), text == _BETWEEN_NOTES[0]
    begins = is_end | np.roll(is_end, 1)
    begins[spaces[_is_plain(text, spaces, -1) & _is_plain(text, spaces, 1)] + 1] = True
    starts = np.flatnonzero(begins)[_LONGEST_CHARACTER:]
    count = len(starts) - _LONGEST_CHARACTER + 1
    chunks = pa.Array.from_buffers(pa.large_binary(), count, [None, pa.py_buffer(starts), pa.py_buffer(written)])
    numbered = chunks.dictionary_encode()
    distinct = numbered.dictionary.to_pylist()
    decoded = [None if chunk == _BETWEEN_NOTES else chunk.decode("utf-8", "surrogatepass") for chunk in distinct]
    return decoded, numbered.indices.to_numpy()


def _is_plain(text: Ints, spaces: Ints, side: int) -> Bools:
    """Whether the character on that side of each space is no space, bullet or "#", and not the end of a note."""
    nearest, special = text.take(spaces + side), _special_characters()
    is_plain = np.isin(np.arange(256), special[1], invert=True).take(nearest)
    wide = np.flatnonzero(nearest > 0x7F)
    packed = nearest[wide].astype(np.int64)
    for length in range(2, _LONGEST_CHARACTER + 1):
        further = text.take(spaces[wide] + side * length).astype(np.int64)
        packed = packed << 8 | further if side > 0 else further << 8 * (length - 1) | packed
        is_plain[wide[np.isin(packed, special[length])]] = False
    return np.asarray(is_plain)


@cache
def _special_characters() -> dict[int, list[int]]:
    """The bytes of each as one number, by how many they are."""
    characters = [*filter(str.isspace, map(chr, range(_LAST_SPACE + 1))), HEADING, *LINE_BULLETS]
    encoded = [_BETWEEN_NOTES, *(character.encode() for character in characters)]
    lengths = range(1, _LONGEST_CHARACTER + 1)
    return {length: [int.from_bytes(one, "big") for one in encoded if len(one) == length] for length in lengths}
