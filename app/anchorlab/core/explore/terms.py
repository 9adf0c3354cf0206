"""Count the words that each patient has within a scope."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Ints, run_of
from anchorlab.core.definition import Definition, Scope
from anchorlab.core.errors import UserError
from anchorlab.core.index import Index, Progress, no_progress
from anchorlab.core.scope import positions_in_scope
from anchorlab.core.sections import section_name
from anchorlab.core.stop_words import stop_words
from anchorlab.core.text import fold

_TOKENS_PER_STEP = 1_000_000


def named_scope(index: Index, note_types: Sequence[str], sections: Sequence[str]) -> Scope:
    """From names as they are typed, such as "1. Communication/senses". One that no note has is refused."""
    return Scope(
        _known("note type", note_types, index.notes.types, lambda name: fold(name).strip()),
        _known("section", sections, index.sections.names, section_name),
    )


def count_words(index: Index, scope: Scope, progress: Progress = no_progress) -> sp.csr_array:
    """[row, vocabulary] the mentions that an anchor would count, so "not confused" is no mention of "confused"."""
    stream, usable, ignored = index.stream, _usable(index), int(Definition().ignored_marks())
    firsts = run_of(index.row_start, np.arange(0, len(stream.tokens), _TOKENS_PER_STEP))
    bounds = np.unique([0, *firsts.tolist(), index.size]).tolist()
    blocks = []
    for first, end in pairwise(bounds):
        progress("Counting words", first / index.size)
        span = slice(index.row_start[first], index.row_start[end])
        found: Ints = span.start + np.flatnonzero(
            usable[stream.tokens[span]] & (index.context.marks[span] & ignored == 0)
        )
        found = found[positions_in_scope(index, found, scope, None) & ~index.sections.in_heading(found)]
        cells = (run_of(index.row_start, found) - first, stream.tokens[found])
        blocks.append(sp.csr_array((np.ones(len(found), np.float32), cells), shape=(end - first, len(usable))))
    return sp.csr_array(sp.vstack(blocks, format="csr"))


def _usable(index: Index) -> Bools:
    """[vocabulary] Stop words can go, negations among them, because the mentions that they negate are left out too."""
    stream, stops = index.stream, stop_words(index.languages)
    telling = [token not in stops and not (len(token) == 1 and token.isascii()) for token in stream.vocabulary]
    return np.asarray(stream.is_word & ~stream.is_number & np.array(telling))


def _known(noun: str, typed: Sequence[str], names: list[str], key: Callable[[str], str]) -> tuple[str, ...]:
    keys, named = {key(name): name for name in names}, list(filter(None, names))
    for name in typed:
        if key(name) not in keys:
            close = ", ".join(f"“{each}”" for each in get_close_matches(key(name), named, 8, cutoff=0))
            remedy = f"The closest are {close}." if close else f"This cohort has no {noun}s, so name none."
            raise UserError(f"No note has the {noun} “{name}”. {remedy}")
    return tuple(sorted({keys[key(name)] for name in typed}))
