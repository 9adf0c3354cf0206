"""How alike terms are: by the tokens that stand beside them (PPMI context vectors), and by their spelling."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
from scipy.special import xlogy

from anchorlab.core.arrays import Floats, Ints, run_firsts, starts_of
from anchorlab.core.features.ngrams import MIN_PATIENTS, Finder, sampled_batches
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import on_cores
from anchorlab.core.text.token_stream import TokenStream
from anchorlab.core.text.tokenizer import fold

MOST_MENTIONS = 5_000  # of one term; more leave its vector as it is
_WEIGHTS = (1.0, 0.5)  # of the nearest token on each side, and of the next
_SMOOTHING = 0.75  # keeps rare neighbours from dominating (Levy, Goldberg and Dagan, TACL 2015)
_STEPS_PER_SUM = 6
_TERM_GRAMS = (3, 4, 5)
_TYPO_GRAMS = (2,)  # a slip in a short word spoils all its longer runs
_BUCKET_BITS = 18
_LOOKED_AT = 150
CLOSE = 0.72  # share of letters in common; one slip in four letters leaves 0.75
_COMMONNESS = 0.01  # added per e-fold of mentions, so that of two close words the usual one comes first

_vocabulary_grams: WeakKeyDictionary[TokenStream, sp.csc_array] = WeakKeyDictionary()


def context_vectors(index: Index, ngrams: Ints) -> sp.csc_array:
    """Unit rows of positive pointwise mutual information with neighbouring tokens. Shape: [term, side × token]."""
    finder, steps = Finder(ngrams, len(index.stream.vocabulary)), sampled_batches(index)
    random = np.random.default_rng(0)

    def mentions(positions: slice) -> tuple[Ints, Ints, Ints, Ints]:
        at, length, term = finder.find(index.stream.tokens[positions])
        return at + positions.start, length, term, (np.bincount(term) * len(steps)).take(term)

    def sampled() -> Iterator[list[Ints]]:
        for first in range(0, len(steps), _STEPS_PER_SUM):
            found = []
            for *columns, expected in on_cores(mentions, steps[first : first + _STEPS_PER_SUM]):
                kept = np.flatnonzero(random.random(len(expected)) * expected < MOST_MENTIONS)
                found.append([column.take(kept) for column in columns])
            yield list(map(np.concatenate, zip(*found, strict=True)))

    none = np.zeros(0, np.int32)
    total = _neighbours(index, none, none, none, len(ngrams))
    for counts in on_cores(lambda found: _neighbours(index, found[0], found[1], found[2], len(ngrams)), sampled()):
        total = total + counts
    return _ppmi(index, total).tocsc()


def context_similarity(index: Index, vectors: sp.csc_array, mentions: list[tuple[Ints, int]]) -> Floats:
    """Each term's cosine with the nearest of several phrases, each given as its mentions' starts and its length."""
    best = np.zeros(vectors.shape[0], np.float32)
    for at, length in mentions:
        queries = _ppmi(index, _neighbours(index, at, np.full(len(at), length), np.zeros(len(at), np.int32), 1))
        best = np.maximum(best, vectors[:, queries.indices] @ queries.data)
    return best


def _neighbours(index: Index, at: Ints, length: Ints, term: Ints, height: int) -> sp.csr_array:
    tokens, size = index.stream.tokens, len(index.stream.vocabulary)
    shift = (2 * size).bit_length() + 1
    # Each neighbour is packed into one number: its term, its column, and in the lowest bit whether it is the next one.
    keys, packed_term = np.empty((2, len(_WEIGHTS), len(at)), np.int64), term.astype(np.int64) << shift
    for away in range(len(_WEIGHTS)):
        keys[0, away] = tokens[np.maximum(at - 1 - away, -1)] * 2 + away
        keys[1, away] = tokens[np.minimum(at + length + away, len(tokens) - 1)] * 2 + (2 * size + away)
    keys |= packed_term
    ordered = keys.ravel()
    ordered.sort()
    weights = np.array(_WEIGHTS, np.float32).take(ordered & 1)
    ordered >>= 1
    firsts = run_firsts(ordered)
    cells = ordered.take(firsts)
    starts = starts_of(np.bincount(cells >> shift - 1, minlength=height)).astype(np.int32)
    columns = (cells & (1 << shift - 1) - 1).astype(np.int32)
    return sp.csr_array((np.add.reduceat(weights, firsts), columns, starts), shape=(height, 2 * size))


def _ppmi(index: Index, counts: sp.csr_array) -> sp.csr_array:
    frequency = np.diff(index.postings.start)
    chance = (frequency * (frequency >= MIN_PATIENTS)).astype(np.float32) ** _SMOOTHING
    chance = np.where(chance > 0, chance / max(2 * chance.sum(), 1), 1)  # a rarer neighbour is never surprising
    lengths = np.diff(counts.indptr)
    shares = counts.data / np.repeat(counts.sum(axis=1), lengths)
    values = np.maximum(np.log(shares / np.tile(chance, 2)[counts.indices]), 0)
    vectors = sp.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
    vectors.eliminate_zeros()
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
    return vectors


def poisson_llr(seen: Floats | Ints, expected: Floats) -> Floats:
    """The Poisson log-likelihood ratio of each count against what chance would give."""
    return np.asarray(xlogy(seen, seen / np.maximum(expected, 1e-12)) - (seen - expected))


def top_k(values: Floats, count: int) -> Ints:
    """The places of up to `count` of the largest values above zero, largest first, and ties by place."""
    positions = np.flatnonzero(values > 0)
    if len(positions) > count:
        positions = positions[values[positions] >= np.partition(values[positions], -count)[-count]]
    return positions[np.argsort(-values[positions], kind="stable")[:count]]


def letter_grams(texts: Sequence[str], sizes: tuple[int, ...] = _TERM_GRAMS) -> sp.csc_array:
    """Each text as a unit row of its hashed runs of letters. The start and end of a text count as letters."""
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
    """The cosine of each row of `grams` with the nearest of the texts."""
    best, queries = np.zeros(grams.shape[0], np.float32), letter_grams(texts, sizes).tocsr()
    for position in range(len(texts)):
        cells = slice(*queries.indptr[position : position + 2])
        best = np.maximum(best, grams[:, queries.indices[cells]] @ queries.data[cells])
    return best


def spelling_neighbours(index: Index, word: str, limit: int, least: float = CLOSE) -> list[str]:
    """The cohort's words that are closest in spelling, best first, without the word itself."""
    stream, word = index.stream, fold(word)
    if stream not in _vocabulary_grams:
        _vocabulary_grams[stream] = letter_grams(stream.vocabulary, _TYPO_GRAMS)
    mentions = np.diff(index.postings.start)
    rough = spelling_similarity(_vocabulary_grams[stream], [word], _TYPO_GRAMS) * stream.is_word
    matcher, close = SequenceMatcher(b=word), []
    for token in top_k(rough, _LOOKED_AT):
        matcher.set_seq1(other := stream.vocabulary[token])
        if other != word and matcher.quick_ratio() >= least and (ratio := matcher.ratio()) >= least:
            close.append((-ratio - _COMMONNESS * np.log(mentions[token]), other))
    return [other for _, other in sorted(close)[:limit]]
