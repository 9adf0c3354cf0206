import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchorlab.core.records.merge import distinct
from anchorlab.core.records.spool import SpooledTexts, by_batches, kept, repeated, rows_at, spooled_stream
from tests.support.spooling import spooling_everything


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["", " a", "b", "é" * 40]), max_size=30), st.randoms())
def test_work_in_batches_gives_what_pandas_does(tmp_path_factory, texts, dice):
    rows = pd.DataFrame({"text": pd.array(texts, "str"), "number": np.arange(len(texts)) % 2})
    rows.index = pd.Index(rows.index.to_numpy() * 2)
    positions = np.array(dice.choices(range(len(rows)), k=len(rows)), int)
    with spooling_everything(tmp_path_factory.getbasetemp(), batch_bytes=60):
        pd.testing.assert_frame_equal(rows_at(rows, positions), rows.take(positions))
        pd.testing.assert_frame_equal(kept(rows, rows.text != "b"), rows[rows.text != "b"])
        pd.testing.assert_frame_equal(distinct(rows, rows), rows.drop_duplicates(ignore_index=True))
        for function in (lambda cells: cells.str.strip(), lambda cells: cells == "b"):
            pd.testing.assert_series_equal(by_batches(function, rows.text), function(rows.text))
        assert repeated("x", rows.index).tolist() == ["x"] * len(rows)
        gathered = SpooledTexts()
        for text in texts:
            gathered.append(text)
        assert [gathered[position] for position in range(len(gathered))] == texts == gathered.column().tolist()


def test_what_is_spooled_is_neither_in_memory_nor_under_a_name_and_outlasts_the_spooling(tmp_path):
    before, texts = pa.total_allocated_bytes(), SpooledTexts()
    with spooling_everything(tmp_path):
        for number in range(1_000):
            texts.append(f"{number:>1000}")
        column, stream = texts.column(), spooled_stream([b"a" * 5_000, b"b"])
        assert pa.total_allocated_bytes() - before < 10_000
        assert stream.read()[-2:] == b"ab"
        assert not list(tmp_path.iterdir())
    assert column.str.strip().tolist() == list(map(str, range(1_000)))
    with pytest.raises(ValueError, match="closed"):
        stream.read()
