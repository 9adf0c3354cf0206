"""Choose the words and phrases that may become terms."""

from collections.abc import Iterable, Iterator

import numpy as np

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.index import Index
from anchorlab.core.learning.mentions import LONGEST_PHRASE, PAD, Finder, sampled_steps
from anchorlab.core.text import tokenize

MIN_PATIENTS = 5
_LONGEST_WORD = 60  # characters; a phrase must fit in an anchor
# A phrase is this many times commoner than its parts would make it by chance. From 3 to 50 ranked alike.
_COHESION = 30


def choose_wording(index: Index) -> Ints:
    """[term, LONGEST_PHRASE] token ids: words, then pairs, then triples. Some may still be in too few patients."""
    stream, size = index.stream, len(index.stream.vocabulary)
    usable = _usable_words(index)
    joins = usable & np.array([not token[:1].isdigit() for token in stream.vocabulary])
    texts = [stream.tokens[positions] for positions in sampled_steps(index)]
    counts = sum((np.bincount(tokens, minlength=size) for tokens in texts), np.zeros(size))

    def pair_keys() -> Iterator[Ints]:
        for tokens in texts:
            at = np.flatnonzero(joins[tokens[:-1]] & joins[tokens[1:]])
            yield tokens[at].astype(np.int64) * size + tokens[at + 1]

    keys, pair_counts = _frequent(pair_keys())
    pairs = np.column_stack(np.divmod(keys, size))
    finder = Finder(pairs, size)

    def triple_keys() -> Iterator[Ints]:
        for tokens in texts:
            at, _, pair = finder.find(tokens)
            overlapping = np.flatnonzero(np.diff(at) == 1)
            yield pair[overlapping].astype(np.int64) * len(pairs) + pair[overlapping + 1]

    keys, triple_counts = _frequent(triple_keys())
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
