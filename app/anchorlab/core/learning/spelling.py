"""Words that are spelled alike."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Floats
from anchorlab.core.index import Index
from anchorlab.core.learning.picking import best_of
from anchorlab.core.stream import TokenStream
from anchorlab.core.text import fold

_TERM_GRAMS = (3, 4, 5)
_TYPO_GRAMS = (2,)  # a slip in a short word spoils all its longer runs
_BUCKET_BITS = 18
_LOOKED_AT = 150
_CLOSE = 0.72  # share of letters in common; one slip in four letters leaves 0.75
_COMMONNESS = 0.01  # added per e-fold of mentions, so that of two close words the usual one comes first

_vocabulary_grams: WeakKeyDictionary[TokenStream, sp.csc_array] = WeakKeyDictionary()


def letter_grams(texts: Sequence[str], sizes: tuple[int, ...] = _TERM_GRAMS) -> sp.csc_array:
    """[text, hashed run of letters] unit rows. The start and end of a text count as letters."""
    letters = np.frombuffer("".join(f"<{text}>" for text in texts).encode("utf-32-le", "replace"), np.uint32)
    text = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 2 for text in texts])
    hashes, rows, buckets = np.zeros(len(letters), np.uint32), [], []
    for size in range(1, max(sizes) + 1):
        hashes = (hashes[: len(letters[size - 1 :])] + letters[size - 1 :]) * np.uint32(0x9E3779B1)
        hashes ^= hashes >> np.uint32(15)
        if size in sizes:
            within = text[: len(hashes)] == text[size - 1 :]
            rows.append(text[size - 1 :][within])
            buckets.append((hashes[within] >> np.uint32(32 - _BUCKET_BITS)).astype(np.int32))
    cells = (np.concatenate(rows), np.concatenate(buckets))
    grams = sp.csc_array((np.ones(len(cells[0]), np.float32), cells), shape=(len(texts), 1 << _BUCKET_BITS))
    grams.data = np.bincount(grams.indices)[grams.indices].astype(np.float32) ** -0.5
    return grams


def spelling_similarity(grams: sp.csc_array, texts: Sequence[str], sizes: tuple[int, ...] = _TERM_GRAMS) -> Floats:
    """[row of `grams`] the cosine with the nearest of the texts."""
    best, own = np.zeros(grams.shape[0], np.float32), letter_grams(texts, sizes).tocsr()
    for place in range(len(texts)):
        cells = slice(*own.indptr[place : place + 2])
        best = np.maximum(best, grams[:, own.indices[cells]] @ own.data[cells])
    return best


def spelling_neighbours(index: Index, word: str, limit: int) -> list[str]:
    """The cohort's words that are closest in spelling, best first, without the word itself."""
    stream, word = index.stream, fold(word)
    if stream not in _vocabulary_grams:
        _vocabulary_grams[stream] = letter_grams(stream.vocabulary, _TYPO_GRAMS)
    mentions = np.diff(index.postings.start)
    rough = spelling_similarity(_vocabulary_grams[stream], [word], _TYPO_GRAMS) * stream.is_word
    matcher, close = SequenceMatcher(b=word), []
    for token in best_of(rough, _LOOKED_AT):
        matcher.set_seq1(other := stream.vocabulary[token])
        if other != word and matcher.quick_ratio() >= _CLOSE and (ratio := matcher.ratio()) >= _CLOSE:
            close.append((-ratio - _COMMONNESS * np.log(mentions[token]), other))
    return [other for _, other in sorted(close)[:limit]]
