"""Find many words and phrases at once, in steps of whole rows so that memory stays bounded."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Ints
from anchorlab.core.index import Index

LONGEST_PHRASE = 3
PAD = -1  # fills the places that a shorter term leaves in a row of token ids
_POSITIONS_PER_STEP = 1_000_000


def steps(index: Index) -> Iterator[tuple[range, slice]]:
    """Runs of rows, with their positions."""
    start = index.row_start
    cuts = np.searchsorted(start, np.arange(_POSITIONS_PER_STEP, start[-1], _POSITIONS_PER_STEP))
    for first, last in pairwise(sorted({0, *cuts.tolist(), index.size})):
        yield range(first, last), slice(int(start[first]), int(start[last]))


def rows_in(index: Index, rows: range) -> Ints:
    """[position in the step] its row, counted from the step's first."""
    return np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(index.row_start[rows.start : rows.stop + 1]))


class Finder:
    """A trie of terms, each a row of token ids. Level `k` holds the distinct beginnings of `k + 1` tokens."""

    def __init__(self, terms: Ints, vocabulary_size: int) -> None:
        self._base = vocabulary_size
        self._levels: list[tuple[pd.Index[int], Ints]] = []
        lengths = (terms != PAD).sum(axis=1)
        node = np.zeros(len(terms), np.int64)
        for level in range(int(lengths.max(initial=0))):
            going = lengths > level
            keys, node[going] = np.unique(node[going] * self._base + terms[going, level], return_inverse=True)
            term_of_node = np.full(len(keys), -1, np.int32)
            term_of_node[node[lengths == level + 1]] = np.flatnonzero(lengths == level + 1)
            self._levels.append((pd.Index(keys), term_of_node))

    def find(self, tokens: Ints) -> Iterator[tuple[int, Ints, Ints]]:
        """For each length of term: that length, where such terms begin, and which they are. The tokens end a note."""
        at, node = np.arange(len(tokens)), np.zeros(len(tokens), np.int64)
        for level, (keys, term_of_node) in enumerate(self._levels):
            node = keys.get_indexer(pd.Index(node * self._base + tokens[at + level], copy=False))
            at, node = at[node >= 0], node[node >= 0]
            term = term_of_node[node]
            yield level + 1, at[term >= 0], term[term >= 0]
