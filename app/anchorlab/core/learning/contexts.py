"""Context vectors: the tokens that stand beside a term's mentions, weighed by how surprising they are there."""

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.index import Index
from anchorlab.core.learning.mentions import Finder, sampled_steps
from anchorlab.core.learning.wording import MIN_PATIENTS

MOST_MENTIONS = 5_000  # of one term; more leave its vector as it is
_WEIGHTS = (1.0, 0.5)  # of the nearest token on each side, and of the next
_SMOOTHING = 0.75  # keeps rare neighbours from dominating (Levy, Goldberg and Dagan, TACL 2015)
_STEPS_PER_SUM = 8


def context_vectors(index: Index, wording: Ints) -> sp.csc_array:
    """[term, side × vocabulary] unit rows of positive pointwise mutual information."""
    finder, steps = Finder(wording, len(index.stream.vocabulary)), sampled_steps(index)
    none = np.zeros(0, np.int32)
    total = _neighbours(index, none, none, none, len(wording))
    random = np.random.default_rng(0)
    for first in range(0, len(steps), _STEPS_PER_SUM):
        found = []
        for positions in steps[first : first + _STEPS_PER_SUM]:
            at, length, term = finder.find(index.stream.tokens[positions])
            expected = np.bincount(term)[term] * len(steps)
            kept = np.flatnonzero(random.random(len(at)) * expected < MOST_MENTIONS)
            found.append((at[kept] + positions.start, length[kept], term[kept]))
        at, length, term = map(np.concatenate, zip(*found, strict=True))
        total = total + _neighbours(index, at, length, term, len(wording))
    return _surprise(index, total).tocsc()


def context_similarity(index: Index, vectors: sp.csc_array, mentions: list[tuple[Ints, int]]) -> Floats:
    """[term] the cosine with the nearest of several patterns, each given as its mentions' starts and its length."""
    best = np.zeros(vectors.shape[0], np.float32)
    for at, length in mentions:
        own = _surprise(index, _neighbours(index, at, np.full(len(at), length), np.zeros(len(at), np.int32), 1))
        best = np.maximum(best, vectors[:, own.indices] @ own.data)
    return best


def _neighbours(index: Index, at: Ints, length: Ints, term: Ints, height: int) -> sp.csr_array:
    tokens, size = index.stream.tokens, len(index.stream.vocabulary)
    left = [tokens[np.maximum(at - 1 - away, -1)] for away in range(len(_WEIGHTS))]
    right = [tokens[np.minimum(at + length + away, len(tokens) - 1)] + size for away in range(len(_WEIGHTS))]
    weights = np.repeat(np.array(_WEIGHTS * 2, np.float32), len(at))
    cells = (np.tile(term, 2 * len(_WEIGHTS)), np.concatenate(left + right))
    return sp.csr_array((weights, cells), shape=(height, 2 * size))


def _surprise(index: Index, counts: sp.csr_array) -> sp.csr_array:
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
