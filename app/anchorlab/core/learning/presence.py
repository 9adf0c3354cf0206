"""Which rows hold which terms. Training and the scoring of new records both read an index through this module."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.definition import Definition, Period, Sources, Window
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index
from anchorlab.core.learning.mentions import Finder, rows_in, steps
from anchorlab.core.learning.structured import find_structured
from anchorlab.core.marks import Mark
from anchorlab.core.patterns import Code, Range
from anchorlab.core.scope import facts_in_scope, positions_in_scope

# A cell of a presence matrix is one byte: two flags, and above them the number of mentions that count.
NEGATED = 1
SET_ASIDE = 2  # hypothetical, someone else's or, if the period says so, historical
AFFIRMED = 4
MOST_MENTIONS = 255 // AFFIRMED
_FIELD = 20  # bits for each of the three tallies while a step is summed


@dataclass(frozen=True)
class FeatureScope:
    """The part of a definition that the matrices depend on."""

    period: Period = "ever"
    window: Window | None = None
    learn_from: Sources = Sources()  # noqa: RUF009 (it is frozen)


def find_presence(index: Index, wording: Ints, patterns: Sequence[Code | Range], scope: FeatureScope) -> sp.csr_array:
    """[row, term] cells for the words and phrases, and then for the structured terms."""
    finder = Finder(wording, len(index.stream.vocabulary))
    structured = find_structured(index.facts, patterns, kept_facts(index, scope), index.size).tocsr()
    structured.data = (np.minimum(structured.data, MOST_MENTIONS) * AFFIRMED).astype(np.uint8)
    blocks = [sp.csr_array((0, len(wording) + len(patterns)), dtype=np.uint8)]
    for rows, positions in steps(index):
        written = _find_wording(index, finder, len(wording), rows, positions, scope)
        blocks.append(sp.hstack([written, structured[rows.start : rows.stop]], format="csr"))
    return sp.vstack(blocks, format="csr")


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
    for rows, positions in steps(index):
        kept = _kept_positions(index, positions, scope) & index.stream.is_word[index.stream.tokens[positions]]
        lengths[rows.start : rows.stop] += np.bincount(rows_in(index, rows)[kept], minlength=len(rows))
    return lengths


def _kept_positions(index: Index, positions: slice, scope: FeatureScope) -> Bools:
    return positions_in_scope(index, np.arange(positions.start, positions.stop), scope.learn_from.scope, scope.window)


def _find_wording(
    index: Index, finder: Finder, width: int, rows: range, positions: slice, scope: FeatureScope
) -> sp.csr_array:
    marks = index.context.marks[positions] & int(Definition(period=scope.period).ignored_marks())
    tally = np.select([marks == 0, marks & int(Mark.NEGATED) > 0], [1, 1 << _FIELD], 1 << 2 * _FIELD)
    kept, row = _kept_positions(index, positions, scope), rows_in(index, rows)
    found = [(at[kept[at]], term[kept[at]]) for _, at, term in finder.find(index.stream.tokens[positions])]
    at, term = (np.concatenate([np.zeros(0, np.int32), *(pair[part] for pair in found)]) for part in (0, 1))
    # Gathered by term, the rows of each are already in order, which spares a sort.
    summed = sp.csc_array((tally[at], (row[at], term)), shape=(len(rows), width)).tocsr()
    affirmed, negated, aside = (summed.data >> field * _FIELD & (1 << _FIELD) - 1 for field in range(3))
    cells = np.minimum(affirmed, MOST_MENTIONS) * AFFIRMED + (negated > 0) * NEGATED + (aside > 0) * SET_ASIDE
    return sp.csr_array((cells.astype(np.uint8), summed.indices, summed.indptr), shape=summed.shape)
