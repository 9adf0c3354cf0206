"""A cohort's terms and their default matrices: learned from its index, or carried over from an earlier one."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Floats, Ints, starts_of
from anchorlab.core.features.as_of import without_sources
from anchorlab.core.features.cells import Stretch, interleaved, only, renumbered, stacked, stretch_of
from anchorlab.core.features.matrix import Features, features_of
from anchorlab.core.features.ngrams import LONGEST_PHRASE, PAD, choose_ngrams
from anchorlab.core.features.presence import FeatureScope, events_per_row, record_lengths, text_cells
from anchorlab.core.features.structured import structured_pattern
from anchorlab.core.features.vocabulary import (
    CountedTerms,
    TextTerms,
    Vocabulary,
    count_terms,
    describe_text_terms,
    vocabulary_of,
)
from anchorlab.core.index import long_arrays
from anchorlab.core.index.index import Index, Progress
from anchorlab.core.index.long_arrays import on_cores, run_batches
from anchorlab.core.index.pieces import ids_of, renumbering
from anchorlab.core.text.tokenizer import with_token_spaces


def learn_terms(
    index: Index, left_out: Collection[str], progress: Progress, text_terms: Sequence[str] | None = None
) -> tuple[Vocabulary, Features]:
    """What `build_vocabulary` and `build_features` give, in one pass.

    No term comes from the sources, attributes and note types that are `left_out`. The words and phrases may be given by
    name.
    """
    progress("Finding phrases", 0)
    ngrams = (
        choose_ngrams(without_sources(index, (), left_out)) if text_terms is None else _ngrams_named(index, text_terms)
    )
    progress("Counting words and codes", 0)
    counted = count_terms(index, ngrams, left_out)
    progress("Learning which words are used alike", 0)
    vocabulary = vocabulary_of(index, counted, describe_text_terms(index, counted.ngrams))
    return vocabulary, _features(index, counted, record_lengths(index, FeatureScope()))


def carry_terms(
    old: Index,
    vocabulary: Vocabulary,
    features: Features,
    index: Index,
    left_out: Collection[str],
    new_row: Ints,
    touched: Bools,
) -> tuple[Vocabulary, Features]:
    """Keep the words, phrases and context vectors of an earlier index, and read only the notes of the `touched` rows.

    A word or phrase that too few people now have is dropped, and none is added. Codes and attributes are chosen afresh.
    `new_row` is each earlier row's number in `index`, or -1.
    """
    token_of = renumbering(old.stream.vocabulary, ids_of(index.stream.vocabulary))
    ngrams = np.append(token_of, np.int32(PAD))[vocabulary.ngrams]
    spelled = np.flatnonzero(((ngrams == PAD) == (vocabulary.ngrams == PAD)).all(axis=1))
    kept = np.flatnonzero(~np.append(touched, True)[new_row])
    new_term = np.full(features.by_row.shape[1], -1, np.int32)
    new_term[spelled] = np.arange(len(spelled))
    read = stacked(text_cells(index, ngrams[spelled], FeatureScope(), touched), len(spelled))
    counted = count_terms(
        index, ngrams[spelled], left_out, _carried(features.by_row, kept, new_row[kept], new_term, read)
    )

    terms = spelled[counted.is_common]
    contexts = vocabulary.contexts if len(terms) == vocabulary.n_text_terms else vocabulary.contexts[terms]
    text_terms = TextTerms(
        names=[vocabulary.names[term] for term in terms.tolist()],
        meaningful=vocabulary.meaningful[terms],
        contexts=_with_neighbours_renumbered(contexts, token_of, len(index.stream.vocabulary)),
    )
    lengths = record_lengths(index, FeatureScope(), touched)
    lengths[new_row[kept]] += (features.lengths - events_per_row(old))[kept]
    return vocabulary_of(index, counted, text_terms, vocabulary), _features(index, counted, lengths)


def _carried(old: sp.csr_array, kept: Ints, places: Ints, new_term: Ints, read: sp.csr_array) -> Iterator[Stretch]:
    """The rows that were `read`, among which the `kept` ones of the old matrix take their places."""

    def step(rows: range) -> Stretch:
        taken = slice(*places.searchsorted(np.array([rows.start, rows.stop], places.dtype)))
        if taken.start == taken.stop:
            return stretch_of(read, rows)
        first, last = kept[taken][[0, -1]]
        stretch, is_kept = stretch_of(old, range(first, last + 1)), np.zeros(last + 1 - first, bool)
        is_kept[kept[taken] - first] = True
        cells, terms, lengths = renumbered(
            stretch if is_kept.all() else only(stretch, is_kept.repeat(stretch[2])), new_term
        )
        counts = np.zeros(len(rows), np.int64)
        counts[places[taken] - rows.start] = lengths[is_kept]
        return interleaved((cells, terms, counts), stretch_of(read, rows))

    sizes = np.diff(read.indptr)
    sizes[places] = np.diff(old.indptr)[kept]
    return on_cores(step, run_batches(starts_of(sizes), long_arrays.STEP))


def _features(index: Index, counted: CountedTerms, lengths: Floats) -> Features:
    return features_of(
        index, counted.cells, [structured_pattern(term.name) for term in counted.structured], lengths, []
    )


def _spaced(starts: Ints, places: Ints, count: int) -> Ints:
    """The starts of `count` runs, of which those at the ascending places are the given ones and the rest are empty."""
    lengths = np.zeros(count, starts.dtype)
    lengths[places] = np.diff(starts)
    return starts_of(lengths).astype(starts.dtype)


def _with_neighbours_renumbered(contexts: sp.csc_array, token_of: Ints, size: int) -> sp.csc_array:
    remains = token_of >= 0
    if not remains.all():
        contexts = contexts[:, np.flatnonzero(np.tile(remains, 2))]
    starts = _spaced(contexts.indptr, np.concatenate([token_of[remains], token_of[remains] + size]), 2 * size)
    return sp.csc_array((contexts.data, contexts.indices, starts), shape=(contexts.shape[0], 2 * size))


def _ngrams_named(index: Index, names: Sequence[str]) -> Ints:
    """The terms as rows of token ids, in the order in which `choose_ngrams` gives them."""
    spaced = (with_token_spaces(name.strip('"')) for name in names)
    phrases = ([index.stream.id_of(token) for token in name.split(" ")] for name in spaced)
    ordered = sorted((len(tokens), tokens) for tokens in phrases if min(tokens) >= 0)
    padded = [tokens + [PAD] * (LONGEST_PHRASE - length) for length, tokens in ordered]
    return np.array(padded, np.int32).reshape(-1, LONGEST_PHRASE)
