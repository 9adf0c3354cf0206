"""The words of a phrase in another order or form: "pain in the lower back" for "back pain"."""

import numpy as np

from anchorlab.core.arrays import Floats, Ints, run_of
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.features.similarity import spelling_similarity, top_k
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import NEAR_GAP
from anchorlab.core.models.two_view.seeds import Seeds
from anchorlab.core.text.tokenizer import without_accents

_MOST_PHRASES = 4
_MOST_PAIRS = 24
# A word's stand-ins: how many are taken, and from which cosine.
_BY_SPELLING, _SPELLED_ALIKE = 4, 0.35
_BY_MEANING, _MEANT_ALIKE = 7, 0.55
_COMMON = 20  # patients; a stand-in that far fewer have is seldom worth its place


def find_word_pairs(seeds: Seeds) -> list[tuple[int, int]]:
    """Pairs of tokens, one like each main word of a seed, that stand near each other in enough records."""
    index, vocabulary = seeds.training_set.index, seeds.training_set.vocabulary
    frequency = np.diff(index.postings.start)
    phrases = [
        [token for token in map(index.stream.id_of, words.tokens) if token >= 0 and not vocabulary.stop_words[token]]
        for words, _ in seeds.phrases
        if not words.near
    ]
    counts: dict[tuple[int, int], int] = {}
    for tokens in [tokens for tokens in phrases if len(set(tokens)) > 1][:_MOST_PHRASES]:
        rarest = sorted(set(tokens), key=lambda token: (frequency[token], token))[:2]
        first, second = (_substitutes(seeds, token) for token in sorted(rarest, key=tokens.index))
        counts |= _count_pairs(index, np.setdiff1d(first, second[:1]), np.setdiff1d(second, first[:1]))
    distinct = {frozenset(pair): pair for pair in sorted(counts) if counts[pair] >= MIN_PATIENTS and pair[0] != pair[1]}
    return sorted(distinct.values(), key=lambda pair: -counts[pair])[:_MOST_PAIRS]


def _substitutes(seeds: Seeds, token: int) -> Ints:
    """The token itself, and then the words that are spelled like it or mean much the same."""
    training_set = seeds.training_set
    vocabulary, known = training_set.vocabulary, training_set.knowledge
    words = np.flatnonzero(vocabulary.ngrams[:, 1] < 0)
    words = words[vocabulary.meaningful[words] & ~seeds.barred.tokens[vocabulary.ngrams[words, 0]]]
    patients = training_set.features.affirmed[words]

    def best(cosines: Floats, least: float, count: int) -> Ints:
        return np.asarray(
            vocabulary.ngrams[words[top_k(cosines * (cosines > least) * patients / (patients + _COMMON), count)], 0]
        )

    text = without_accents(training_set.index.stream.vocabulary[token])
    found = [best(spelling_similarity(vocabulary.spellings, [text])[words], _SPELLED_ALIKE, _BY_SPELLING)]
    if known and seeds.condition and (term := vocabulary.word_terms[token]) >= 0:
        vectors = known.terms.known.meanings.vectors
        found.append(
            best((vectors @ vectors[known.terms.text[term]])[known.terms.text[words]], _MEANT_ALIKE, _BY_MEANING)
        )
    return np.array(list(dict.fromkeys([token, *np.concatenate(found).tolist()])))


def _count_pairs(index: Index, firsts: Ints, seconds: Ints) -> dict[tuple[int, int], int]:
    """The rows in which each token of one set stands near one of the other, whatever their assertion status."""
    start, stream = index.postings.start, index.stream
    swapped = (start[firsts + 1] - start[firsts]).sum() > (start[seconds + 1] - start[seconds]).sum()
    rarer, commoner = (seconds, firsts) if swapped else (firsts, seconds)
    positions = index.positions_of(rarer)
    wanted = np.zeros(len(stream.vocabulary), bool)
    wanted[commoner] = True
    found = []
    for step in (1, -1):
        origins = positions
        for distance in range(1, NEAR_GAP + 2):
            others = stream.tokens[origins + step * distance]  # the last token ends a note, so this stays in bounds
            hits = origins[wanted[others]]
            found.append(np.stack([stream.tokens[hits], others[wanted[others]], run_of(index.row_start, hits)]))
            origins = origins[~stream.ends_sentence[others]]
    pairs, counts = np.unique(np.unique(np.concatenate(found, axis=1), axis=1)[:2], axis=1, return_counts=True)
    return dict(zip(zip(*(pairs[::-1] if swapped else pairs).tolist(), strict=True), counts.tolist(), strict=True))
