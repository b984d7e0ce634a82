import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from trueup.stats.duration import even_sample, make_buckets, quantile_grid


@given(st.lists(st.integers(0, 2_700), min_size=1, max_size=200))
def test_the_grid_holds_mid_ranks(ticks):
    cells = pd.Series(ticks).value_counts().rename_axis("watch_tick").reset_index(name="clicks").assign(bucket=1)
    grid = quantile_grid(make_buckets([], cells))
    np.testing.assert_allclose(grid[1, ticks], (rankdata(ticks) - 0.5) / len(ticks))
    assert ((grid > 0) & (grid < 1)).all()
    assert (np.diff(grid) >= 0).all()


@given(st.lists(st.integers(1, 10**9), min_size=1, max_size=50))
def test_the_bounded_sample_keeps_each_ticks_share(clicks):
    sample = even_sample(np.arange(len(clicks)), np.array(clicks))
    assert len(sample) <= 10_000
    shares = np.bincount(sample, minlength=len(clicks)) / len(sample)
    np.testing.assert_allclose(shares, np.array(clicks) / sum(clicks), atol=1e-4)
