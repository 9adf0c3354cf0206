"""Which rows hold which terms. Training and the scoring of new records both read an index through this module."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.definition import Definition, Period, Sources, Window
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index
from anchorlab.core.learning.mentions import LONGEST_PHRASE, Finder, row_steps, rows_in
from anchorlab.core.learning.structured import find_structured
from anchorlab.core.marks import Mark
from anchorlab.core.patterns import Code, Range
from anchorlab.core.scope import facts_in_scope, positions_in_scope

# A cell of a presence matrix has a bit for each kind of mention that the row holds.
NEGATED = 1
_SET_ASIDE = 2  # hypothetical, someone else's or, if the period says so, historical
AFFIRMED = 4  # the highest, so `cell >= AFFIRMED` tests it


@dataclass(frozen=True)
class FeatureScope:
    """The part of a definition that the matrices depend on."""

    period: Period = "ever"
    window: Window | None = None
    learn_from: Sources = Sources()


def find_presence(index: Index, wording: Ints, patterns: Sequence[Code | Range], scope: FeatureScope) -> sp.csr_array:
    """[row, term] cells for the words and phrases, and then for the structured terms."""
    finder = Finder(wording, len(index.stream.vocabulary))
    structured = find_structured(index.facts, patterns, kept_facts(index, scope), index.size).tocsr()
    structured.data = np.full(structured.nnz, AFFIRMED, np.uint8)
    blocks = [sp.csr_array(np.zeros((0, len(wording) + len(patterns)), np.uint8))]
    for rows, positions in row_steps(index):
        written = _find_wording(index, finder, len(wording), rows, positions, scope)
        blocks.append(sp.hstack([written, structured[rows.start : rows.stop]], format="csr"))
    return sp.csr_array(sp.vstack(blocks, format="csr"))


def held(cells: sp.csc_array, negated: Bools | bool = False) -> sp.csc_array:
    """[row, column] true where the term counts or, for a column that asks for it, where it is negated."""
    asks = np.repeat(np.broadcast_to(negated, cells.shape[1]), np.diff(cells.indptr))
    counting = np.where(asks, cells.data & NEGATED > 0, cells.data >= AFFIRMED)
    holders = sp.csc_array((counting, cells.indices.copy(), cells.indptr.copy()), shape=cells.shape)
    holders.eliminate_zeros()
    return holders


def people_holding(index: Index, presence: sp.csr_array) -> Ints:
    """[term] the people who have it in any context. All the stays of one person count once."""
    if index.unit == "stay":
        stays = sp.csr_array((np.ones(index.size, bool), (index.person, np.arange(index.size))))
        presence = stays @ presence.astype(bool)
    return column_counts(presence.indices, presence.shape[1])


def column_counts(columns: Ints, width: int) -> Ints:
    """`bincount`, without its copy of the whole array at 8 bytes an entry."""
    counts = np.zeros(width, np.int32)
    np.add.at(counts, columns, np.int32(1))
    return counts


def kept_facts(index: Index, scope: FeatureScope) -> Bools:
    """[fact] the model may learn from it."""
    facts = index.facts
    allowed = np.ones(len(facts.keys), bool)
    for source in scope.learn_from.left_out:
        allowed[facts.codes_of(key_of(source))] = False
    return allowed[facts.code] & facts_in_scope(index, np.arange(len(facts.row)), scope.learn_from.scope, scope.window)


def record_lengths(index: Index, scope: FeatureScope) -> Floats:
    """[row] the words, events and attribute values in scope."""
    lengths = np.bincount(index.facts.row[kept_facts(index, scope)], minlength=index.size).astype(float)
    for rows, positions in row_steps(index):
        kept = _kept_positions(index, positions, scope) & index.stream.is_word[index.stream.tokens[positions]]
        lengths[rows.start : rows.stop] += np.bincount(rows_in(index, rows)[kept], minlength=len(rows))
    return lengths


def _kept_positions(index: Index, positions: slice, scope: FeatureScope) -> Bools:
    return positions_in_scope(index, np.arange(positions.start, positions.stop), scope.learn_from.scope, scope.window)


def _find_wording(
    index: Index, finder: Finder, width: int, rows: range, positions: slice, scope: FeatureScope
) -> sp.csr_array:
    at, length, term = finder.find(index.stream.tokens[positions])
    kept = _kept_positions(index, positions, scope)[at]
    at, length, term = at[kept], length[kept], term[kept]
    marks = np.concatenate([index.marks_of(at[length == n] + positions.start, n) for n in range(1, LONGEST_PHRASE + 1)])
    marks &= int(Definition(period=scope.period).ignored_marks())
    bits = np.select([marks == 0, marks & int(Mark.NEGATED) > 0], [AFFIRMED, NEGATED], _SET_ASIDE)
    # One sort brings together the mentions of a term in a row, with their bits in the lowest places.
    keys = np.sort((rows_in(index, rows)[at].astype(np.int64) * width + term) << 3 | bits)
    firsts = np.flatnonzero(np.diff(keys >> 3, prepend=-1))
    row, term = np.divmod(keys[firsts] >> 3, max(width, 1))
    cells = np.bitwise_or.reduceat((keys & 7).astype(np.uint8), firsts)
    start = np.searchsorted(row, np.arange(len(rows) + 1)).astype(np.int32)
    return sp.csr_array((cells, term.astype(np.int32), start), shape=(len(rows), width))
