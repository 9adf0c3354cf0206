"""Choose the words and phrases that may become terms, and find many of them at once."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import on_cores, run_batches
from anchorlab.core.text.token_stream import TOKENS_PER_BATCH
from anchorlab.core.text.tokenizer import tokenize

LONGEST_PHRASE = 3
PAD = -1  # fills the places that a shorter term leaves in a row of token ids
# Phrases and contexts are learned from an even sample of about this much text, which bounds the cost of every refit.
_SAMPLED_TOKENS = 16_000_000
MIN_PATIENTS = 5
_LONGEST_WORD = 60  # characters; a phrase must fit in an anchor
# A phrase is this many times commoner than its parts would make it by chance. From 3 to 50 ranked alike.
_COHESION = 30


def row_batches(row_start: Ints) -> list[range]:
    """Every row, a step's worth of tokens at a time. `row_start` counts the tokens before each row, and all of them."""
    return run_batches(row_start, TOKENS_PER_BATCH)


def sampled_batches(index: Index) -> list[slice]:
    """The positions of an even sample of the steps."""
    steps = [
        slice(int(index.row_start[rows.start]), int(index.row_start[rows.stop]))
        for rows in row_batches(index.row_start)
    ]
    steps = [step for step in steps if step.stop > step.start]  # so that rows without notes change nothing
    return steps[:: 1 + len(index.stream.tokens) // _SAMPLED_TOKENS]


def holds_any(ngrams: Ints, tokens: Bools) -> Bools:
    """Whether each term contains one of the marked tokens."""
    marked = np.append(tokens, False)
    return np.asarray(np.logical_or.reduce([marked[column] for column in ngrams.T]))


class Finder:
    """A trie of terms, each a row of token ids. Level `k` holds the distinct beginnings of `k + 1` tokens."""

    def __init__(self, ngrams: Ints, vocabulary_size: int) -> None:
        self._base = vocabulary_size
        self._levels: list[tuple[pd.Index[int], Ints, Bools, Bools]] = []
        lengths = (ngrams != PAD).sum(axis=1)
        node = np.zeros(len(ngrams), np.int64)
        for level in range(int(lengths.max(initial=1))):
            going = lengths > level
            keys, node[going] = np.unique(node[going] * self._base + ngrams[going, level], return_inverse=True)
            term_of_node = np.full(len(keys), -1, np.int32)
            term_of_node[node[lengths == level + 1]] = np.flatnonzero(lengths == level + 1)
            goes_on, may_follow = np.zeros(len(keys), bool), np.zeros(vocabulary_size, bool)
            goes_on[node[lengths > level + 1]] = may_follow[ngrams[going, level]] = True
            self._levels.append((pd.Index(keys), term_of_node, goes_on, may_follow))
            if level:  # pandas fills its table at the first look-up, which two threads must not do at once
                self._levels[-1][0].get_indexer(pd.Index(keys[:1]))
        self._first_node = np.full(vocabulary_size, -1)
        self._first_node[self._levels[0][0]] = np.arange(len(self._levels[0][0]))

    def find(self, tokens: Ints) -> tuple[Ints, Ints, Ints]:
        """The start, length and term of each mention, shorter ones first. The last token must be in no term."""
        node = self._first_node.take(tokens)
        at = np.flatnonzero(node >= 0)
        node, starts, terms = node.take(at), [], []
        for level, (keys, term_of_node, _, may_follow) in enumerate(self._levels):
            if level:  # two plain tables spare most of the look-ups
                following = tokens.take(at + level)
                going = np.flatnonzero(self._levels[level - 1][2].take(node) & may_follow.take(following))
                node = keys.get_indexer(pd.Index(node.take(going) * self._base + following.take(going), copy=False))
                found = np.flatnonzero(node >= 0)
                at, node = at.take(going.take(found)), node.take(found)
            term = term_of_node.take(node)
            whole = np.flatnonzero(term >= 0)
            starts.append(at.take(whole))
            terms.append(term.take(whole))
        lengths = np.repeat(np.arange(1, len(starts) + 1), list(map(len, starts)))
        return np.concatenate(starts), lengths, np.concatenate(terms)


def choose_ngrams(index: Index) -> Ints:
    """The token ids of each candidate term: words, then pairs, then triples. Some may still be in too few patients."""
    stream, size = index.stream, len(index.stream.vocabulary)
    usable = _usable_words(index)
    joins = usable & np.array([not token[:1].isdigit() for token in stream.vocabulary])
    steps = sampled_batches(index)
    counts = np.zeros(size)

    def pair_keys(positions: slice) -> Ints:
        tokens = stream.tokens[positions]
        may_join = joins.take(tokens)
        at = np.flatnonzero(may_join[:-1] & may_join[1:])
        return tokens.take(at).astype(np.int64) * size + tokens.take(at + 1)

    for step_counts in on_cores(lambda positions: np.bincount(stream.tokens[positions], minlength=size), steps):
        counts += step_counts
    keys, pair_counts = _frequent(on_cores(pair_keys, steps))
    pairs = np.column_stack(np.divmod(keys, size))
    finder = Finder(pairs, size)

    def triple_keys(positions: slice) -> Ints:
        at, _, pair = finder.find(stream.tokens[positions])
        overlapping = np.flatnonzero(np.diff(at) == 1)
        return pair[overlapping].astype(np.int64) * len(pairs) + pair[overlapping + 1]

    keys, triple_counts = _frequent(on_cores(triple_keys, steps))
    first, second = np.divmod(keys, max(len(pairs), 1))
    triples = np.column_stack([pairs[first], pairs[second, 1]])
    by_chance = np.maximum(pair_counts[first] * counts[triples[:, 2]], counts[triples[:, 0]] * pair_counts[second])
    kept = [
        np.flatnonzero(usable)[:, None],
        pairs[pair_counts * counts.sum() >= _COHESION * counts[pairs].prod(axis=1)],
        triples[triple_counts * counts.sum() >= _COHESION * by_chance],
    ]
    padded = [np.pad(part, [(0, 0), (0, LONGEST_PHRASE - part.shape[1])], constant_values=PAD) for part in kept]
    return np.vstack(padded).astype(np.int32)


def _usable_words(index: Index) -> Bools:
    vocabulary = index.stream.vocabulary
    usable = index.stream.is_word & (np.diff(index.postings.start) >= MIN_PATIENTS)
    for token in np.flatnonzero(usable):  # folding can turn one character into several tokens, as with ½
        usable[token] = len(vocabulary[token]) <= _LONGEST_WORD and tokenize(vocabulary[token]) == [vocabulary[token]]
    return usable


def _frequent(parts: Iterable[Ints]) -> tuple[Ints, Ints]:
    """The keys that occur often enough to be terms, and how often."""
    keys, counts = np.unique(np.concatenate([np.zeros(0, np.int64), *parts]), return_counts=True)
    return keys[counts >= MIN_PATIENTS], counts[counts >= MIN_PATIENTS]
