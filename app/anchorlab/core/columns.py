"""Join, number and sort columns of text. It is done in Arrow, since pandas takes milliseconds even for one row."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anchorlab.core.arrays import Ints

Texts: TypeAlias = Any  # an Arrow array of large strings, chunked or not


def joined(*columns: "pd.Series[str] | list[str] | Texts") -> Texts:
    """One after the other."""
    chunks: list[Texts] = []
    for column in columns:
        if not isinstance(column, pa.Array | pa.ChunkedArray):
            column = pa.array(column.array if isinstance(column, pd.Series) else column, pa.large_string())
        chunks += column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return pa.chunked_array(chunks, pa.large_string())


def numbered(texts: Texts) -> tuple[Ints, Texts]:
    """Each text's place among the distinct ones, and those, sorted."""
    distinct = pc.unique(texts).sort()
    return pc.index_in(texts, distinct).to_numpy(), distinct


def numbered_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Each pair's place among the distinct ones, and the two halves of those, sorted."""
    width = int(second.max(initial=0)) + 1
    places, distinct = pd.factorize(first.astype(np.int64) * width + second, sort=True)
    return places, distinct // width, distinct % width


def sorted_by(part: pd.DataFrame, names: list[str], first: Ints | None = None) -> tuple[pd.DataFrame, Ints]:
    """The rows in the order of `first` and then of the columns, and the place that each came from."""
    places = np.arange(len(part))
    if len(part) > 1:
        # Arrow compares texts only to break ties, where pandas would first rank them all.
        keys = ({} if first is None else {"first": first}) | {name: part[name].array for name in names}
        places = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()
    if (places[1:] < places[:-1]).any():
        part = part.take(places)
    return part if part.index.equals(pd.RangeIndex(len(part))) else part.reset_index(drop=True), places
