"""Find many words and phrases at once."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.index import Index
from anchorlab.core.steps import TOKENS_PER_STEP

LONGEST_PHRASE = 3
PAD = -1  # fills the places that a shorter term leaves in a row of token ids
# Phrases and contexts are learned from an even sample of about this much text, which bounds the cost of every refit.
_SAMPLED_TOKENS = 16_000_000


def row_steps(index: Index) -> Iterator[tuple[range, slice]]:
    """Every row, a few at a time, with their positions."""
    start = index.row_start
    cuts = np.searchsorted(start, np.arange(TOKENS_PER_STEP, start[-1], TOKENS_PER_STEP))
    for first, last in pairwise(sorted({0, *cuts.tolist(), index.size})):
        yield range(first, last), slice(int(start[first]), int(start[last]))


def sampled_steps(index: Index) -> list[slice]:
    return [positions for _, positions in row_steps(index)][:: 1 + len(index.stream.tokens) // _SAMPLED_TOKENS]


def rows_in(index: Index, rows: range) -> Ints:
    """[position in the step] its row, counted from the step's first."""
    return np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(index.row_start[rows.start : rows.stop + 1]))


def holds_any(wording: Ints, tokens: Bools) -> Bools:
    """[term] has one of the tokens, which are marked by vocabulary."""
    marked = np.append(tokens, False)
    return np.asarray(np.logical_or.reduce([marked[column] for column in wording.T]))


class Finder:
    """A trie of terms, each a row of token ids. Level `k` holds the distinct beginnings of `k + 1` tokens."""

    def __init__(self, wording: Ints, vocabulary_size: int) -> None:
        self._base = vocabulary_size
        self._levels: list[tuple[pd.Index[int], Ints]] = []
        lengths = (wording != PAD).sum(axis=1)
        node = np.zeros(len(wording), np.int64)
        for level in range(int(lengths.max(initial=1))):
            going = lengths > level
            keys, node[going] = np.unique(node[going] * self._base + wording[going, level], return_inverse=True)
            term_of_node = np.full(len(keys), -1, np.int32)
            term_of_node[node[lengths == level + 1]] = np.flatnonzero(lengths == level + 1)
            self._levels.append((pd.Index(keys), term_of_node))

    def find(self, tokens: Ints) -> tuple[Ints, Ints, Ints]:
        """The start, length and term of each mention, shorter ones first. The last token must be in no term."""
        at, node = np.arange(len(tokens)), np.zeros(len(tokens), np.int64)
        starts, terms = [], []
        for level, (keys, term_of_node) in enumerate(self._levels):
            node = keys.get_indexer(pd.Index(node * self._base + tokens[at + level], copy=False))
            going = np.flatnonzero(node >= 0)
            at, node = at[going], node[going]
            whole = np.flatnonzero(term_of_node[node] >= 0)
            starts.append(at[whole])
            terms.append(term_of_node[node[whole]])
        lengths = np.repeat(np.arange(1, len(starts) + 1), list(map(len, starts)))
        return np.concatenate(starts), lengths, np.concatenate(terms)
