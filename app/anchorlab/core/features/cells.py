"""Make and change a matrix of rows by terms a few rows at a time, since a large cohort's does not fit in memory."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Ints, starts_of
from anchorlab.core.index import long_arrays
from anchorlab.core.index.long_arrays import by_key, counts_of, gathered, on_cores, position_type, run_batches

Stretch = tuple[Ints, Ints, Ints]  # of some rows: their cells, the cells' terms, and how many each row has


def stacked_arrays(stretches: Iterable[Stretch]) -> tuple[Ints, Ints, Ints]:
    """The arrays of the matrix that has these rows: the cells, their terms, and where each row's begin."""
    cells, terms, counts = gathered(stretches, np.uint8, np.int32, np.int32)
    return cells, terms, starts_of(counts).astype(position_type(len(cells)))


def stacked(stretches: Iterable[Stretch], width: int) -> sp.csr_array:
    """The matrix that has these rows."""
    arrays = stacked_arrays(stretches)
    return sp.csr_array(arrays, shape=(len(arrays[2]) - 1, width))


def stretch_of(matrix: sp.csr_array, rows: range) -> Stretch:
    """Some consecutive rows, which are not copied."""
    starts = matrix.indptr[rows.start : rows.stop + 1]
    return matrix.data[starts[0] : starts[-1]], matrix.indices[starts[0] : starts[-1]], np.diff(starts)


def row_steps(matrix: sp.csr_array) -> list[range]:
    """Every row, a step's worth of cells at a time."""
    return run_batches(matrix.indptr, long_arrays.STEP)


def only(stretch: Stretch, kept: Bools) -> Stretch:
    """The same rows with only these cells."""
    cells, terms, counts = stretch
    at = np.flatnonzero(kept)
    return cells.take(at), terms.take(at), np.diff(at.searchsorted(starts_of(counts)))


def renumbered(stretch: Stretch, new_term: Ints) -> Stretch:
    """The same rows with other numbers for their terms, in the same order. Those that become -1 are left out."""
    terms = new_term.take(stretch[1])
    stretch = stretch[0], terms, stretch[2]
    return only(stretch, terms >= 0) if terms.min(initial=0) < 0 else stretch


def interleaved(one: Stretch, other: Stretch) -> Stretch:
    """The same rows of two matrices as one. Each row has the cells of the first, and then those of the other."""
    if not (len(one[0]) and len(other[0])):
        return one if len(one[0]) else other
    is_first = np.tile([True, False], len(one[2])).repeat(np.column_stack([one[2], other[2]]).ravel())
    cells, terms, is_other = np.empty(len(is_first), np.uint8), np.empty(len(is_first), np.int32), ~is_first
    cells[is_first], terms[is_first], cells[is_other], terms[is_other] = *one[:2], *other[:2]
    return cells, terms, one[2] + other[2]


def side_by_side(left: Iterable[Stretch], right: Iterable[Stretch], left_width: int) -> Iterator[Stretch]:
    """The rows of two matrices of the same height, with the terms of the right one numbered from `left_width`."""
    others = iter(right)
    other: Stretch = (np.zeros(0, np.uint8), np.zeros(0, np.int32), np.zeros(0, np.int32))
    for one in left:
        while len(one[2]):
            other = other if len(other[2]) else next(others)
            rows = min(len(one[2]), len(other[2]))
            (first, one), (second, other) = _divided(one, rows), _divided(other, rows)
            yield interleaved(first, (second[0], second[1] + np.int32(left_width), second[2]))


def _divided(stretch: Stretch, rows: int) -> tuple[Stretch, Stretch]:
    cells, terms, counts = stretch
    cut = int(counts[:rows].sum())
    return (cells[:cut], terms[:cut], counts[:rows]), (cells[cut:], terms[cut:], counts[rows:])


def with_terms(matrix: sp.csr_array, new_term: Ints, width: int) -> sp.csr_array:
    """`renumbered` for a whole matrix."""
    if np.array_equal(new_term, np.arange(width)):
        return matrix
    return stacked(on_cores(lambda rows: renumbered(stretch_of(matrix, rows), new_term), row_steps(matrix)), width)


def kept_in_order(kept: Bools) -> Ints:
    """The number of each that is kept among those, or -1."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


def transposed(matrix: sp.csr_array) -> sp.csc_array:
    """`matrix.tocsc()`."""
    if matrix.nnz * matrix.indices.itemsize <= 4 * long_arrays.HELD_BYTES:
        return matrix.tocsc()

    def read(rows: range) -> tuple[Ints, Ints, Ints]:
        cells, terms, counts = stretch_of(matrix, rows)
        return terms, cells, np.arange(rows.start, rows.stop, dtype=np.int32).repeat(counts)

    starts = starts_of(counts_of(matrix.indices, matrix.shape[1])).astype(position_type(matrix.nnz))
    cells, rows = gathered(by_key(read, row_steps(matrix), starts, np.uint8, np.int32), np.uint8, np.int32)
    return sp.csc_array((cells, rows, starts), shape=matrix.shape)


def marked_per_column(matrix: sp.csc_array, bit: int) -> Ints:
    """How many cells of each column have this bit."""

    def steps() -> Iterator[list[Ints]]:
        for columns in run_batches(matrix.indptr, long_arrays.STEP):
            starts = matrix.indptr[columns.start : columns.stop + 1]
            counts, filled = np.zeros(len(columns), np.int32), np.flatnonzero(np.diff(starts))
            marked = (matrix.data[starts[0] : starts[-1]] & bit > 0).view(np.uint8)
            counts[filled] = np.add.reduceat(marked, starts[filled] - starts[0], dtype=np.int32)
            yield [counts]

    return gathered(steps(), np.int32)[0]
