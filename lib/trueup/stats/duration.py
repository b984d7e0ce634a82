"""Duration buckets and mid-ranks, from counts of clicks by tick."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trueup.limits import MAX_SECONDS

# A tick is 1/200 of a unit of ln(1 + seconds): 5 ms near zero, and half a percent above a few seconds.
TICKS_PER_LOG_UNIT = 200
_SAMPLE_SIZE = 10_000


@dataclass(frozen=True)
class Bucket:
    """A row of `duration_buckets`."""

    duration_bucket: int
    min_seconds: float | None
    max_seconds: float | None
    rows: int
    watch_seconds: list[float]
    watch_rows: list[int]

    @property
    def watch_ticks(self) -> NDArray[np.int64]:
        return np.asarray(np.rint(np.log1p(self.watch_seconds) * TICKS_PER_LOG_UNIT), dtype=np.int64)


def even_sample(ticks: NDArray[np.int64], clicks: NDArray[np.int64]) -> NDArray[np.int64]:
    """The ticks of clicks at evenly spaced ranks, so the sample's quantiles have no sampling error."""
    total = int(clicks.sum())
    size = min(total, _SAMPLE_SIZE)
    ranks = (np.arange(size) + 0.5) * total / size
    return ticks[np.searchsorted(clicks.cumsum(), ranks, side="right")]


def edges_from_ticks(quantile_ticks: Iterable[float], longest_tick: int) -> list[float]:
    """Each quantile's tick closes a bucket. Equal durations share one, and none is left empty."""
    return [_seconds(tick + 1) for tick in sorted(set(quantile_ticks)) if tick < longest_tick]


def make_buckets(edges: Sequence[float], cells: pd.DataFrame) -> list[Bucket]:
    """`cells` has the columns `bucket`, `watch_tick` and `clicks`."""
    bounds = [0.0, *edges, float(MAX_SECONDS)]
    return [
        Bucket(
            duration_bucket=int(number),
            min_seconds=bounds[number - 1] if number else None,
            max_seconds=bounds[number] if number else None,
            rows=int(counts.clicks.sum()),
            watch_seconds=[_seconds(tick) for tick in counts.watch_tick],
            watch_rows=counts.clicks.tolist(),
        )
        for number, counts in cells.sort_values("watch_tick").groupby("bucket")
    ]


def bucket_edges(buckets: Sequence[Bucket]) -> list[float]:
    return sorted(bucket.min_seconds for bucket in buckets if bucket.min_seconds)


def click_grid(buckets: Sequence[Bucket]) -> NDArray[np.float64]:
    """The clicks by bucket and tick. The last tick stands for all longer times."""
    last_tick = max(bucket.watch_ticks[-1] for bucket in buckets) + 1
    clicks = np.zeros((highest_bucket(buckets) + 1, last_tick + 1))
    for bucket in buckets:
        clicks[bucket.duration_bucket, bucket.watch_ticks] = bucket.watch_rows
    # A fit that saw no unknown duration ranks one among all its clicks.
    clicks[~clicks.any(axis=1)] = clicks.sum(axis=0)
    return clicks


def highest_bucket(buckets: Sequence[Bucket]) -> int:
    """Bucket 1 exists even where no click had a duration."""
    return max(1, *(bucket.duration_bucket for bucket in buckets))


def quantile_grid(buckets: Sequence[Bucket]) -> NDArray[np.float64]:
    """The mid-rank by bucket and tick, strictly inside (0, 1)."""
    return mid_ranks(click_grid(buckets))


def mid_ranks(clicks: NDArray[np.float64]) -> NDArray[np.float64]:
    totals = clicks.sum(axis=1, keepdims=True)
    grid: NDArray[np.float64] = (clicks.cumsum(axis=1) - clicks / 2).clip(0.5, totals - 0.5) / totals
    return grid


def _seconds(tick: float) -> float:
    return math.expm1(tick / TICKS_PER_LOG_UNIT)
