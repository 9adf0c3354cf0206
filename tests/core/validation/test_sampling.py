import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anchorlab.core.errors import UserError
from anchorlab.core.validation.sampling import ANCHORED, BAND, SELECTED, allocate, count_strata, draw, stratify


@given(st.lists(st.booleans(), min_size=1, max_size=300), st.integers(1, 300), st.integers(7, 400))
def test_a_draw_reaches_every_stratum_and_takes_nobody_twice(anchored, top, size):
    anchored, top = np.array(anchored), min(top, len(anchored))
    stratum = stratify(anchored, top)
    assert SELECTED[stratum].tolist() == [place < top for place in range(len(anchored))]
    assert ANCHORED[stratum].tolist() == anchored.tolist()
    assert (np.diff(stratum[BAND[stratum]]) >= 0).all()

    drawn = draw(stratum, size, np.random.default_rng(0))
    assert len(set(drawn)) == len(drawn) == min(size, len(anchored))
    assert set(stratum[drawn]) == set(stratum)


def test_the_bands_are_geometric_and_share_three_fifths_by_the_root_of_their_size():
    sizes = count_strata(stratify(np.arange(160_000) < 5_000, top=10_000))
    assert sizes.tolist() == [5_000, 5_000, 0, 10_000, 20_000, 40_000, 80_000]
    assert allocate(sizes, 200).tolist() == [40, 40, 0, 17, 23, 33, 47]


def test_a_sample_too_small_for_its_strata_is_refused():
    with pytest.raises(UserError, match="at least 6"):
        allocate(np.array([9, 9, 0, 9, 9, 9, 9]), 5)


def test_everyone_in_a_stratum_has_the_same_chance_and_any_place_in_the_order():
    stratum = stratify(np.arange(200) < 10, top=20)
    draws = np.array([draw(stratum, 30, np.random.default_rng(seed)) for seed in range(1000)])
    sizes = count_strata(stratum)
    chance = allocate(sizes, 30)[stratum] / sizes[stratum]
    assert np.bincount(draws.ravel()) / 1000 == pytest.approx(chance, abs=0.06)
    assert (draws < 20).mean(axis=0) == pytest.approx(np.full(30, 0.4), abs=0.06)
