"""The terms of a cohort that a model can use: its words, phrases, codes and attribute values."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.features.cells import Stretch, kept_in_order, side_by_side, stacked, with_terms
from anchorlab.core.features.ngrams import MIN_PATIENTS, PAD, choose_ngrams, holds_any
from anchorlab.core.features.presence import FeatureScope, people_holding, structured_cells, text_cells
from anchorlab.core.features.similarity import context_vectors, letter_grams
from anchorlab.core.features.structured import Named, structured_pattern, structured_terms
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import counts_of
from anchorlab.core.index.query import Code, Range, write_words
from anchorlab.core.text.stop_words import stop_words
from anchorlab.core.text.token_stream import among
from anchorlab.core.text.tokenizer import with_token_spaces, without_accents


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The text terms, which are words and then phrases, come before the codes and attributes."""

    names: list[str]  # [term] as an anchor
    kinds: list[str]  # [term] "word", "phrase", "code" or "attribute"
    descriptions: list[str]  # [term]
    patients: Ints  # [term] rows that hold it, in any context
    ngrams: Ints  # [text term, LONGEST_PHRASE] token ids
    contexts: sp.csc_array  # [text term, neighbour] unit rows
    spellings: sp.csc_array  # [term, run of letters] unit rows, of `texts` without their accents
    meaningful: Bools  # [text term] more than stop words and numbers
    stop_words: Bools  # [token]
    code_texts: list[str]  # [term after the text terms] what it is called in words

    @property
    def n_text_terms(self) -> int:
        """The number of words and phrases."""
        return len(self.ngrams)

    @cached_property
    def texts(self) -> list[str]:
        """Each term in words, with a space between them in any script. Shape: [term]."""
        return [*map(with_token_spaces, self.names[: self.n_text_terms]), *self.code_texts]

    @cached_property
    def whole(self) -> Bools:
        """Whether each term could name a condition: it is no attribute, and no fragment such as "of breath"."""
        ragged = self.stop_words[self.ngrams[:, 0]] | np.append(self.stop_words, False)[self.ngrams[:, -1]]
        is_code = np.array([kind == "code" for kind in self.kinds[self.n_text_terms :]], bool)
        return np.concatenate([self.meaningful & ~ragged, is_code])

    @cached_property
    def word_terms(self) -> Ints:
        """The term that is just this token, or -1; the last is for PAD. Shape: [token + 1]."""
        terms = np.full(len(self.stop_words) + 1, -1)
        words = np.flatnonzero(self.ngrams[:, 1] == PAD)
        terms[self.ngrams[words, 0]] = words
        return terms


def code_in_words(pattern: Code | Range, description: str) -> str:
    """What a code is called: its description, or else the code itself, as in `drug:insulin_glargine`."""
    code = pattern if isinstance(pattern, Code) else pattern.code
    return (description or (code.code if code else pattern.source)).replace("_", " ").replace("*", "").lower()


class CountedTerms(NamedTuple):
    """The terms that enough people have, and the rows that hold them."""

    ngrams: Ints  # [text term, LONGEST_PHRASE]
    is_common: Bools  # [ngram that was looked for] it is among `ngrams`
    structured: list[Named]
    cells: sp.csr_array  # [row, term] in the default scope
    rows: Ints  # [term] how many hold it


class TextTerms(NamedTuple):
    """What `Vocabulary` knows of the words and phrases."""

    names: list[str]
    meaningful: Bools
    contexts: sp.csc_array


def build_vocabulary(index: Index) -> Vocabulary:
    """Choose the terms that enough people have, and learn how each is used and spelled."""
    counted = count_terms(index, choose_ngrams(index))
    return vocabulary_of(index, counted, describe_text_terms(index, counted.ngrams))


def count_terms(
    index: Index, ngrams: Ints, left_out: Collection[str] = (), known: Iterable[Stretch] | None = None
) -> CountedTerms:
    """Look for these words and phrases, and for the codes and attributes of all sources but those left out.

    `known` gives the words' and phrases' cells, if no note needs to be read for them.
    """
    structured = structured_terms(index.events, left_out)
    patterns = [structured_pattern(term.name) for term in structured]
    written = text_cells(index, ngrams, FeatureScope()) if known is None else known
    stretches = side_by_side(written, structured_cells(index, patterns, FeatureScope()), len(ngrams))
    cells = stacked(stretches, len(ngrams) + len(patterns))
    rows = counts_of(cells.indices, cells.shape[1]).astype(np.int32)
    common = (people_holding(index, cells) if index.unit == "stay" else rows) >= MIN_PATIENTS
    is_common, structured = common[: len(ngrams)], list(compress(structured, common[len(ngrams) :]))
    cells = with_terms(cells, kept_in_order(common), int(common.sum()))
    return CountedTerms(ngrams[is_common], is_common, structured, cells, rows[common])


def describe_text_terms(index: Index, ngrams: Ints) -> TextTerms:
    """Name the words and phrases, and learn how each is used."""
    tokens = index.stream.vocabulary
    names = [write_words([tokens[token] for token in ngram if token != PAD]) for ngram in ngrams.tolist()]
    has_letter = np.array([any(map(str.isalpha, token)) for token in tokens])
    meaningful = holds_any(ngrams, ~among(index.stream, stop_words(index.languages)) & has_letter)
    return TextTerms(names, meaningful, context_vectors(index, ngrams))


def vocabulary_of(
    index: Index, counted: CountedTerms, text_terms: TextTerms, earlier: Vocabulary | None = None
) -> Vocabulary:
    """Put a vocabulary together. An `earlier` one with the same terms spares working out their spellings."""
    structured, is_word = counted.structured, counted.ngrams[:, 1] == PAD
    code_texts = [code_in_words(structured_pattern(term.name), term.description) for term in structured]
    texts = [*map(with_token_spaces, text_terms.names), *code_texts]
    return Vocabulary(
        names=[*text_terms.names, *(term.name for term in structured)],
        kinds=[*("word" if word else "phrase" for word in is_word.tolist()), *(term.kind for term in structured)],
        descriptions=[""] * len(text_terms.names) + [term.description for term in structured],
        patients=counted.rows,
        ngrams=counted.ngrams,
        contexts=text_terms.contexts,
        spellings=earlier.spellings
        if earlier and earlier.texts == texts
        else letter_grams(list(map(without_accents, texts))),
        meaningful=text_terms.meaningful,
        stop_words=among(index.stream, stop_words(index.languages)),
        code_texts=code_texts,
    )
