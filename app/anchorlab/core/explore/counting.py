"""Count each patient's words, phrases and codes within a part of the record."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Definition, Scope, Window
from anchorlab.core.anchors.scope import inside, positions_in_scope
from anchorlab.core.arrays import Bools, Ints, run_of
from anchorlab.core.explore.fixed_text import FixedText
from anchorlab.core.features.ngrams import Finder
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import run_batches, slices_of
from anchorlab.core.text.stop_words import stop_words
from anchorlab.core.text.token_stream import END

_TOKENS_PER_STEP = 1_000_000


def count_words(index: Index, scope: Scope, fixed_text: FixedText | None = None) -> sp.csr_array:
    """Count each patient's affirmed words, so "not confused" is no mention of "confused". Shape: [row, vocabulary]."""
    usable, blocks = usable_words(index), []
    for rows, positions in _mentions(index, scope, fixed_text):
        positions = positions[usable[index.stream.tokens[positions]]]
        blocks.append(tally(index, rows, positions, index.stream.tokens[positions], len(usable)))
    return sp.csr_array(sp.vstack(blocks, format="csr"))


def count_phrases(index: Index, scope: Scope, fixed_text: FixedText | None, ngrams: Ints) -> sp.csr_array:
    """Count each patient's affirmed mentions of these words and phrases, as rows of tokens. Shape: [row, ngram]."""
    finder, blocks = Finder(ngrams, len(index.stream.vocabulary)), []
    for rows, positions in _mentions(index, scope, fixed_text):
        first = index.row_start[rows.start]
        tokens = np.full(index.row_start[rows.stop] - first, END)
        tokens[positions - first] = index.stream.tokens[positions]
        starts, _, terms = finder.find(tokens)
        blocks.append(tally(index, rows, first + starts, terms, len(ngrams)))
    return sp.csr_array(sp.vstack(blocks, format="csr"))


def count_codes(index: Index, window: Window | None) -> sp.csr_array:
    """1 for each code that a patient has among their events, however often. Shape: [row, code]."""
    events, shape = index.events, (index.size, len(index.events.keys))

    def held(step: slice) -> sp.csr_array:
        kept = inside(index, window).events[step] if window else slice(None)
        rows, codes = events.row[step][kept], events.code[step][kept]
        return sp.csr_array((np.ones(len(rows), np.float32), (rows, codes)), shape=shape)

    return sp.csr_array(sum(map(held, slices_of(events.event_count)), start=held(slice(0)))).sign()


def usable_words(index: Index) -> Bools:
    """Whether each token is worth counting. Stop words are not, nor are negations, whose mentions are left out."""
    stream, stops = index.stream, stop_words(index.languages)
    telling = [token not in stops and not (len(token) == 1 and token.isascii()) for token in stream.vocabulary]
    return np.asarray(stream.is_word & ~stream.is_number & np.array(telling))


def in_scope(index: Index, positions: Ints, scope: Scope) -> Ints:
    """Those of the positions that lie in the scope, and in no heading."""
    return np.asarray(
        positions[positions_in_scope(index, positions, scope, None) & ~index.sections.in_heading(positions)]
    )


def is_affirmed(index: Index, positions: Ints) -> Bools:
    """Whether an anchor would count the mention at each position."""
    return np.asarray(index.context.statuses[positions] & int(Definition().ignored_statuses()) == 0)


def tally(index: Index, rows: range, positions: Ints, terms: Ints, width: int) -> sp.csr_array:
    """Add up mentions, each with its position and its term, by row. Shape: [row of `rows`, term]."""
    cells = (run_of(index.row_start, positions) - rows.start, terms)
    return sp.csr_array((np.ones(len(positions), np.float32), cells), shape=(len(rows), width))


def _mentions(index: Index, scope: Scope, fixed_text: FixedText | None) -> Iterator[tuple[range, Ints]]:
    """Every row, a few at a time, with the positions that count."""
    for rows in run_batches(index.row_start, _TOKENS_PER_STEP):
        positions = in_scope(index, np.arange(index.row_start[rows.start], index.row_start[rows.stop]), scope)
        if fixed_text:
            positions = positions[~fixed_text.covers(index, positions)]
        yield rows, positions[is_affirmed(index, positions)]
