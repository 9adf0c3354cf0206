"""Thin a list of terms, so that each entry reads as a whole and says something that the others do not."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.features.matrix import Features
from anchorlab.core.features.ngrams import PAD
from anchorlab.core.features.vocabulary import Vocabulary

_MOSTLY = 0.75  # of a term's patients

_AS_STRONG = 0.9  # a phrase that is this strong stands for a word that is seldom written without it
_COVERS = 0.5  # a part that is this strong stands for the longer phrases, and brings more patients
_PARTICLES = (" out", " up", " down", " off", " over", " away")  # stop words that can end a phrase: "passed out"

_Tokens = tuple[int, ...]


def distinct_terms(
    vocabulary: Vocabulary, features: Features, terms: Ints, strengths: Floats, hidden: Bools
) -> Iterator[int]:
    """The positions of the terms worth offering. Of two that overlap, the earlier is kept.

    `hidden` marks the anchors' own words, which stand for no longer phrase: "breath" does not for "short of breath".
    """
    wordings = {
        tuple(token for token in vocabulary.ngrams[term].tolist() if token != PAD): position
        for position, term in enumerate(terms.tolist())
        if term < vocabulary.n_text_terms
    }
    passed_over = _passed_over(vocabulary, wordings, terms, features.affirmed[terms], strengths, hidden)
    tokens_of = {position: tokens for tokens, position in wordings.items()}
    offered: list[tuple[int, set[int]]] = []
    for position, term in enumerate(terms.tolist()):
        if position in tokens_of:
            if position in passed_over or not vocabulary.meaningful[term]:
                continue
            parts = {token for token in tokens_of[position] if not vocabulary.stop_words[token]}
        else:  # codes stand below zero, apart from tokens
            at = term - vocabulary.n_text_terms
            parts = set((-1 - features.codes.indices[slice(*features.codes.indptr[at : at + 2])]).tolist())
        if not any(parts & theirs and _mostly_within(features, term, other) for other, theirs in offered):
            offered.append((term, parts))
            yield position


def _passed_over(
    vocabulary: Vocabulary, wordings: dict[_Tokens, int], terms: Ints, patients: Ints, strengths: Floats, hidden: Bools
) -> set[int]:
    """Ragged phrases ("of breath"), pieces of a set phrase ("mal"), and what a part already covers ("welts all")."""
    stop = vocabulary.stop_words
    ragged = {
        at
        for tokens, at in wordings.items()
        if stop[tokens[0]] or (stop[tokens[-1]] and not vocabulary.texts[terms[at]].endswith(_PARTICLES))
    }
    nested = [
        (outer, inner)
        for whole, outer in wordings.items()
        for first, last in combinations(range(len(whole) + 1), 2)
        if (inner := wordings.get(whole[first:last], outer)) != outer and not ragged & {inner, outer}
    ]
    pieces = {
        inner
        for outer, inner in nested
        if patients[outer] >= _MOSTLY * patients[inner] and strengths[outer] >= _AS_STRONG * strengths[inner]
    }
    is_anchor_word = hidden[terms] & np.isin(terms, vocabulary.word_terms)
    covered = {
        outer
        for outer, inner in nested
        if inner not in pieces and not is_anchor_word[inner] and strengths[inner] >= _COVERS * strengths[outer]
    }
    return ragged | pieces | covered


def _mostly_within(features: Features, term: int, other: int) -> bool:
    cells = features.by_term
    rows, theirs = (cells.indices[slice(*cells.indptr[each : each + 2])] for each in (term, other))
    found = theirs[np.minimum(np.searchsorted(theirs, rows), len(theirs) - 1)] == rows
    return bool(found.mean() >= _MOSTLY)
