"""Which rows hold which terms. Training and the scoring of new records both read an index through this module."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Definition, Period, Scope, Sources, Window
from anchorlab.core.anchors.scope import inside, positions_in_scope
from anchorlab.core.arrays import Bools, Floats, Ints, run_firsts, starts_of
from anchorlab.core.features.cells import Stretch, side_by_side, stacked_arrays, stretch_of
from anchorlab.core.features.ngrams import LONGEST_PHRASE, Finder, row_batches
from anchorlab.core.features.structured import find_structured
from anchorlab.core.index import long_arrays
from anchorlab.core.index.events import key_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import counts_of, on_cores, run_batches, slices_of
from anchorlab.core.index.query import Code, Range
from anchorlab.core.text.assertion.status import Assertion

# A cell of a presence matrix has a bit for each kind of mention that the row holds.
NEGATED = 1
_SET_ASIDE = 2  # hypothetical, someone else's or, if the period says so, historical
AFFIRMED = 4  # the highest, so `cell >= AFFIRMED` tests it
_BITS = 3


@dataclass(frozen=True)
class FeatureScope:
    """The part of a definition that the matrices depend on."""

    period: Period = "ever"
    window: Window | None = None
    learn_from: Sources = Sources()
    time_zeros: tuple[str, ...] = ()  # with an as-of moment; the attributes among them count towards a record's length


def find_presence(index: Index, ngrams: Ints, patterns: Sequence[Code | Range], scope: FeatureScope) -> sp.csr_array:
    """The cells of the words and phrases, and then of the structured terms. Shape: [row, term]."""
    return sp.csr_array(find_cells(index, ngrams, patterns, scope), shape=(index.size, len(ngrams) + len(patterns)))


def find_cells(
    index: Index, ngrams: Ints, patterns: Sequence[Code | Range], scope: FeatureScope
) -> tuple[Ints, Ints, Ints]:
    """The arrays of that matrix: the cells, their terms, and where each row's begin."""
    return stacked_arrays(
        side_by_side(text_cells(index, ngrams, scope), structured_cells(index, patterns, scope), len(ngrams))
    )


def text_cells(index: Index, ngrams: Ints, scope: FeatureScope, rows_read: Bools | None = None) -> Iterator[Stretch]:
    """The cells of the words and phrases, a few rows at a time. With `rows_read`, the other rows are left empty."""
    finder, shift = Finder(ngrams, len(index.stream.vocabulary)), len(ngrams).bit_length() + _BITS

    def read(step: _Step) -> Stretch:
        positions, position_row = _positions(index, step)
        at, term, bits = _find_ngrams(index, finder, positions, scope)
        # One sort brings together the mentions of a term in a row, with their bits in the lowest places.
        dtype: Any = np.uint32 if len(step.rows) << shift <= 1 << 32 else np.uint64
        keys = position_row.take(at).astype(dtype) << shift | term.astype(dtype) << _BITS | bits
        keys.sort()
        firsts = run_firsts(keys >> _BITS)
        cells, distinct = np.bitwise_or.reduceat(keys.astype(np.uint8) & (1 << _BITS) - 1, firsts), keys.take(firsts)
        counts = np.bincount((distinct >> shift).astype(np.intp), minlength=len(step.rows))
        return cells, ((distinct & (1 << shift) - 1) >> _BITS).astype(np.int32), counts

    return on_cores(read, _steps_in_scope(index, scope, rows_read))


def structured_cells(index: Index, patterns: Sequence[Code | Range], scope: FeatureScope) -> Iterator[Stretch]:
    """The cells of the codes and attribute values, a few rows at a time."""
    kept, shift = kept_events(index, scope), len(patterns).bit_length()
    for rows, events, is_kept in index.events.by_rows(index.size, kept):
        row, term = find_structured(events, patterns, is_kept)
        keys = np.sort((row.astype(np.int64) - rows.start) << shift | term)
        keys = keys[run_firsts(keys)]
        counts = np.bincount(keys >> shift, minlength=len(rows))
        yield np.full(len(keys), AFFIRMED, np.uint8), (keys & (1 << shift) - 1).astype(np.int32), counts


def held(cells: sp.csc_array, negated: Bools | bool = False) -> sp.csc_array:
    """Which rows hold which terms: affirmed or, for a column that asks for it, negated."""
    asks = np.repeat(np.broadcast_to(negated, cells.shape[1]), np.diff(cells.indptr))
    counting = np.where(asks, cells.data & NEGATED > 0, cells.data >= AFFIRMED)
    holders = sp.csc_array((counting, cells.indices.copy(), cells.indptr.copy()), shape=cells.shape)
    holders.eliminate_zeros()
    return holders


def people_holding(index: Index, presence: sp.csr_array) -> Ints:
    """How many people have each term, in any context. All the stays of one person count once."""
    width = presence.shape[1]
    if index.unit != "stay":
        return counts_of(presence.indices, width)
    counts, first_row = np.zeros(width, np.int64), np.append(run_firsts(index.person), index.size)
    for people in run_batches(presence.indptr[first_row], long_arrays.STEP):
        rows = range(first_row[people.start], first_row[people.stop])
        _, terms, lengths = stretch_of(presence, rows)
        keys = np.sort(index.person[rows.start : rows.stop].astype(np.int64).repeat(lengths) * width + terms)
        counts += np.bincount(keys[run_firsts(keys)] % max(width, 1), minlength=width)
        long_arrays.keep_small()
    return counts


def kept_events(index: Index, scope: FeatureScope) -> Bools:
    """Whether the model may learn from each event."""
    events = index.events
    allowed = np.ones(len(events.keys), bool)
    for source in scope.learn_from.left_out:
        allowed[events.codes_of(key_of(source))] = False
    kept = np.ones(len(events.row), bool) if allowed.all() else allowed[events.code]
    for window in filter(None, (scope.learn_from.scope.window, scope.window)):
        kept &= inside(index, window).events
    return kept


def events_per_row(index: Index, counted: Bools | None = None) -> Ints:
    """How many events and attribute values each row has, or how many of those that are `counted`."""
    counts = np.zeros(index.size, np.int64)
    for step in slices_of(len(index.events.row)):
        rows = index.events.row[step]
        counts += np.bincount(rows if counted is None else rows[counted[step]], minlength=index.size)
    return counts


def record_lengths(index: Index, scope: FeatureScope, rows_read: Bools | None = None) -> Floats:
    """How many words, events and attribute values each row has in scope. `rows_read` is as for `text_cells`."""

    def words(step: _Step) -> Ints:
        positions, position_row = _positions(index, step)
        kept = _in_sections(index, positions, scope) & index.stream.is_word.take(index.stream.tokens[positions])
        ends = position_row.searchsorted(np.arange(len(step.rows) + 1, dtype=position_row.dtype))
        return np.diff(np.flatnonzero(kept).searchsorted(ends))

    counts = np.concatenate([np.zeros(0, np.int64), *on_cores(words, _steps_in_scope(index, scope, rows_read))])
    return np.asarray(counts + events_per_row(index, kept_events(index, scope)), float)


class _Step(NamedTuple):
    rows: range
    notes: Ints  # those of theirs that are read


def _steps_in_scope(index: Index, scope: FeatureScope, rows_read: Bools | None) -> Iterator[_Step]:
    """Every row, a few at a time."""
    note_start, notes = index.stream.note_start, index.notes
    is_read = positions_in_scope(index, note_start[:-1], replace(scope.learn_from.scope, sections=()), scope.window)
    if rows_read is not None:
        is_read &= rows_read[notes.row]
    for rows in row_batches(starts_of(np.diff(note_start) * is_read)[notes.row_start]):
        first, last = notes.row_start[rows.start], notes.row_start[rows.stop]
        yield _Step(rows, first + np.flatnonzero(is_read[first:last]))


def _positions(index: Index, step: _Step) -> tuple[Ints, Ints]:
    """The positions of a step's notes, and the place of each one's row among the step's."""
    start = index.stream.note_start[step.notes]
    lengths = index.stream.note_start[step.notes + 1] - start
    positions = (start - starts_of(lengths)[:-1]).repeat(lengths)
    positions += np.arange(len(positions))
    return positions, (index.notes.row[step.notes] - step.rows.start).repeat(lengths)


def _in_sections(index: Index, positions: Ints, scope: FeatureScope) -> Bools:
    return positions_in_scope(index, positions, Scope(sections=scope.learn_from.scope.sections), None)


def _find_ngrams(index: Index, finder: Finder, positions: Ints, scope: FeatureScope) -> tuple[Ints, Ints, Ints]:
    """Each mention's place among the positions, which are of whole notes, its term and its bit."""
    at, length, term = finder.find(index.stream.tokens[positions])
    if scope.learn_from.scope.sections:
        kept = _in_sections(index, positions, scope)[at]
        at, length, term = at[kept], length[kept], term[kept]
    cuts, starts = length.searchsorted(np.arange(1, LONGEST_PHRASE + 2)), positions.take(at)
    statuses = [index.statuses_of(starts[cuts[n - 1] : cuts[n]], n) for n in range(1, LONGEST_PHRASE + 1)]
    counting = np.arange(256) & int(Definition(period=scope.period).ignored_statuses())
    bit = np.where(counting == 0, AFFIRMED, np.where(counting & Assertion.NEGATED.value, NEGATED, _SET_ASIDE))
    return at, term, bit.astype(np.uint8).take(np.concatenate(statuses))
