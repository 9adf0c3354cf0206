"""The words, phrases and codes that a map's clouds can show, added up for each leaf of its tree."""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Scope, Window
from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.explore.counting import count_phrases, usable_words
from anchorlab.core.explore.fixed_text import FixedText, filler, listed, placeholders
from anchorlab.core.explore.map_terms import code_name
from anchorlab.core.features.ngrams import PAD, holds_any
from anchorlab.core.features.presence import FeatureScope, find_presence
from anchorlab.core.features.structured import structured_pattern
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.codes import is_drug_source
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Code, Range, write_words
from anchorlab.core.text.tokenizer import join_tokens

_COMMON_WORDS, _SHORTEST_MISSPELT, _FAR_COMMONER = 2_000, 5, 30
_LIMIT = re.compile(r"[<>]=?[^<>]*$")


class Term(NamedTuple):
    """Something that a cloud can show."""

    anchor: str  # as it is typed; "" if it is not to be shown
    label: str  # as it is read
    meaning: str  # its telling words, or its code's name as one word; a cloud has one term of each meaning
    is_stock: bool = False  # it is mostly written in passages that many patients share


_HIDDEN = Term("", "", "")


@dataclass(frozen=True, eq=False)
class TermSums:
    """Some terms, as the fields of `Term`, with their totals over a map's members."""

    anchors: list[str]  # [term]
    labels: list[str]  # [term]
    meanings: list[str]  # [term]
    is_stock: Bools  # [term]
    weights: Floats  # [leaf, term]
    holders: Floats  # [leaf, term] how many have it


def summed(leaf_members: sp.csr_array, terms: list[Term], weights: sp.csr_array) -> TermSums:
    """Add up the rows' weights by leaf, for the terms that can be shown. `leaf_members` is [leaf, row]."""
    totals, holders = leaf_members @ weights, leaf_members @ weights.sign()
    shown = [term for term in np.unique(holders.indices).tolist() if terms[term].anchor]
    return TermSums(
        anchors=[terms[term].anchor for term in shown],
        labels=[terms[term].label for term in shown],
        meanings=[terms[term].meaning for term in shown],
        is_stock=np.array([terms[term].is_stock for term in shown], bool),
        weights=totals[:, shown].toarray(),
        holders=holders[:, shown].toarray(),
    )


def own_words(index: Index, tokens: Ints) -> list[Term]:
    """The words that a map compares patients by. A token is -1 if no record has it any more."""
    words = [
        index.stream.vocabulary[token] if token >= 0 and not placeholders(index)[token] else "" for token in tokens
    ]
    return [Term(write_words([word]), word, word) if word else _HIDDEN for word in words]


def own_codes(index: Index, codes: Ints) -> list[Term]:
    """The codes that a map compares patients by. A code is -1 if no record has it any more."""
    events = index.events
    return [
        _code_term(events.written(code), code_name(events.codes[code], events.descriptions[code]))
        if code >= 0
        else _HIDDEN
        for code in codes.tolist()
    ]


def words_and_phrases(
    index: Index, vocabulary: Vocabulary, scope: Scope, fixed_text: FixedText | None, map_tokens: Ints
) -> tuple[list[Term], sp.csr_array]:
    """The cohort's words and phrases that hold one of the map's words, and each row's weight for them."""
    tokens, ngrams = index.stream.vocabulary, vocabulary.ngrams
    is_plain, on_map = usable_words(index) & ~filler(index), np.isin(np.arange(len(tokens)), map_tokens)
    is_plain[_misspellings(index, np.flatnonzero(on_map | (vocabulary.word_terms[:-1] >= 0)))] = False
    telling, may_end = is_plain & on_map, is_plain | listed(index, "qualifier")
    last = ngrams[np.arange(len(ngrams)), (ngrams != PAD).sum(axis=1) - 1]
    usable = holds_any(ngrams, telling) & may_end[ngrams[:, 0]] & is_plain[last]
    usable &= ~holds_any(ngrams, ~(may_end | listed(index, "link")))
    # The vocabulary has no word of fewer than five patients, which in a small cohort can be a whole cluster.
    rare = np.flatnonzero(telling & (vocabulary.word_terms[:-1] < 0))
    singles = np.pad(rare[:, None], [(0, 0), (0, ngrams.shape[1] - 1)], constant_values=PAD)
    ngrams = np.vstack([ngrams[usable], singles])
    counts = count_phrases(index, scope, fixed_text and replace(fixed_text, passages=()), ngrams)
    freely_written = count_phrases(index, scope, fixed_text, ngrams) if fixed_text else counts
    stock = 2 * freely_written.sum(axis=0) < counts.sum(axis=0)
    terms = []
    for ngram, is_stock in zip(ngrams.tolist(), stock.tolist(), strict=True):
        words = [tokens[token] for token in ngram if token != PAD]
        meaning = " ".join(tokens[token] for token in ngram if token != PAD and telling[token])
        terms.append(Term(write_words(words), join_tokens(words), meaning, is_stock))
    return terms, counts.sqrt()


def codes_and_results(index: Index, vocabulary: Vocabulary, window: Window | None) -> tuple[list[Term], sp.csr_array]:
    """The cohort's codes, their results and their highest and lowest values, and which rows have them."""
    every = zip(vocabulary.names, vocabulary.kinds, vocabulary.descriptions, strict=True)
    codes = [(anchor, structured_pattern(anchor), description) for anchor, kind, description in every if kind == "code"]
    terms: dict[Code | Range, Term] = {}
    nameless = {}
    for anchor, pattern, description in codes:
        if isinstance(pattern, Range) and not _is_extreme_result(pattern):
            continue
        code = pattern if isinstance(pattern, Code) else pattern.code
        name = code_name(code.code if code else pattern.source, description)
        limit = _LIMIT.search(anchor) if isinstance(pattern, Range) else None
        if name:
            terms[pattern] = _code_term(anchor, name, limit[0] if limit else code.result if code else "")
        else:
            nameless[pattern] = _code_term(anchor, "")
    if len(nameless) > len(terms):
        terms |= nameless
    cells = find_presence(index, vocabulary.ngrams[:0], list(terms), FeatureScope(window=window))
    return list(terms.values()), cells.sign().astype(np.float32)


def _misspellings(index: Index, candidates: Ints) -> list[int]:
    """Those of the tokens that are one slip of the finger from a far commoner word."""
    words, uses = index.stream.vocabulary, np.diff(index.postings.start)

    def slips(word: str) -> set[str]:
        return {word, *(word[:cut] + word[cut + 1 :] for cut in range(1, len(word)))}

    commonest: dict[str, int] = {}
    for token in np.argsort(-uses, kind="stable")[:_COMMON_WORDS].tolist():
        for slip in slips(words[token]) if len(words[token]) >= _SHORTEST_MISSPELT else ():
            commonest.setdefault(slip, uses[token])
    return [
        token
        for token in candidates.tolist()
        if any(commonest.get(slip, 0) >= _FAR_COMMONER * uses[token] for slip in slips(words[token]))
    ]


def _is_extreme_result(band: Range) -> bool:
    """Whether a band holds a test's highest or lowest values, as opposed to its middle ones or a drug's doses."""
    return (math.isinf(band.low) or math.isinf(band.high)) and not is_drug_source(band.source)


def _code_term(anchor: str, name: str, result: str = "") -> Term:
    name = (name.capitalize() if name.isupper() and " " in name else name) or anchor
    return Term(anchor, f"{name} {result}".strip(), "_".join(name.casefold().split()))
