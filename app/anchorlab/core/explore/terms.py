"""Count the words that each patient has within a scope."""

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Ints, run_of
from anchorlab.core.definition import Definition, Scope
from anchorlab.core.index import Index, Progress, no_progress
from anchorlab.core.scope import positions_in_scope
from anchorlab.core.stop_words import stop_words

_TOKENS_PER_STEP = 1_000_000


def count_words(index: Index, scope: Scope, progress: Progress = no_progress) -> sp.csr_array:
    """[row, vocabulary] the mentions that an anchor would count, so "not confused" is no mention of "confused"."""
    stream, usable, ignored = index.stream, _usable(index), int(Definition().ignored_marks())
    firsts = run_of(index.row_start, np.arange(0, len(stream.tokens), _TOKENS_PER_STEP))
    bounds = np.unique([0, *firsts.tolist(), index.size]).tolist()
    blocks = []
    for first, end in zip(bounds, bounds[1:], strict=False):
        progress("Counting words", first / index.size)
        span = slice(index.row_start[first], index.row_start[end])
        found: Ints = span.start + np.flatnonzero(usable[stream.tokens[span]] & (index.context.marks[span] & ignored == 0))
        found = found[positions_in_scope(index, found, scope, None) & ~index.sections.in_heading(found)]
        cells = (run_of(index.row_start, found) - first, stream.tokens[found])
        blocks.append(sp.csr_array((np.ones(len(found), np.float32), cells), shape=(end - first, len(usable))))
    return sp.csr_array(sp.vstack(blocks, format="csr"))


def _usable(index: Index) -> Bools:
    """[vocabulary] Stop words can go, negations among them, because the mentions that they negate are left out too."""
    stream, stops = index.stream, stop_words(index.languages)
    telling = [token not in stops and not (len(token) == 1 and token.isascii()) for token in stream.vocabulary]
    return stream.is_word & ~stream.is_number & np.array(telling)
