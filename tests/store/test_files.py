import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Definition, Window
from anchorlab.core.arrays import Ints
from anchorlab.store import files
from tests.support.building import definition_of


@dataclass(frozen=True, eq=False)
class Kept:
    numbers: Ints
    matrix: sp.csr_array
    names: list[str]
    definition: Definition


@pytest.fixture
def kept(tmp_path):
    kept = Kept(np.arange(9), sp.csr_array(np.eye(3)), ["æ"], definition_of("fell", window=Window("", 0, 1.5)))
    files.save(kept, tmp_path / "kept")
    return kept


def test_a_value_comes_back_whole_and_read_only(kept, tmp_path):
    loaded = files.load(Kept, tmp_path / "kept")
    assert (loaded.numbers.tolist(), loaded.names, loaded.definition) == (list(range(9)), ["æ"], kept.definition)
    assert loaded.matrix.toarray().tolist() == np.eye(3).tolist()
    assert not loaded.numbers.flags.writeable


def test_one_changed_bit_is_noticed(kept, tmp_path):
    file = tmp_path / "kept" / "numbers.npy"
    file.write_bytes(file.read_bytes()[:-1] + b"\x01")
    with pytest.raises(files.DamagedError):
        files.load(Kept, tmp_path / "kept")


def test_threads_can_load_at_once_while_garbage_is_collected(kept, tmp_path):
    class Litter:
        def __del__(self):
            time.sleep(0)  # lets another thread in, in the middle of whatever set off the collection

    def load(depth):
        if depth:
            return load(depth - 1)
        litter = Litter()
        litter.cycle = litter
        del litter
        return files.load(Kept, tmp_path / "kept").names

    thresholds = gc.get_threshold()
    gc.set_threshold(20)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(load, [*range(10)] * 30)) == [["æ"]] * 300
    finally:
        gc.set_threshold(*thresholds)


def test_only_the_drafts_that_nobody_writes_any_more_are_removed(tmp_path):
    for name in (".unfinished-0123abcd", ".unfinished-thesis", "backup.zip"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    (tmp_path / ".unfinished-4567abcd").touch()
    files.remove_abandoned_drafts(tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {".unfinished-thesis", ".unfinished-4567abcd", "backup.zip"}
