"""D2Co's two watch times for each duration: that of viewers with no interest, and that of viewers with some."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trueup.stats.duration import TICKS_PER_LOG_UNIT, Bucket, highest_bucket

Floats = NDArray[np.float64]

_MAX_STEPS, _TOLERANCE = 500, 1e-6
# A component that is narrower than this share of the bucket's spread has collapsed onto ties, such as the zeros.
_MIN_SPREAD = 0.02


def interest_bounds(buckets: Sequence[Bucket]) -> Floats:
    """The low and the high mean by bucket number. A bucket with no clicks gets those of all clicks."""
    everything = [np.concatenate([getattr(each, name) for each in buckets]) for name in ("watch_seconds", "watch_rows")]
    bounds = np.tile(_two_means(*everything), (highest_bucket(buckets) + 1, 1))
    for bucket in buckets:
        bounds[bucket.duration_bucket] = _two_means(np.array(bucket.watch_seconds), np.array(bucket.watch_rows, float))
    # The ends have one neighbour, and averaging with it would pull them inward.
    logs = np.log1p(bounds[1:])
    bounds[2:-1] = np.expm1((logs[:-2] + 2 * logs[1:-1] + logs[2:]) / 4)
    return bounds


def interest_grid(buckets: Sequence[Bucket], ticks: int) -> Floats:
    """The D2Co label by bucket and tick. It is a half where all of a bucket's watch times are equal."""
    low, high = interest_bounds(buckets).T[:, :, None]
    seconds = np.expm1(np.arange(ticks) / TICKS_PER_LOG_UNIT)
    gap = (high - low).clip(1e-6)
    return np.asarray((0.5 + (seconds - (low + high) / 2) / gap).clip(0, 1))


def _two_means(seconds: Floats, clicks: Floats) -> Floats:
    """EM for two Gaussians on a histogram. Each step raises the likelihood, so the last one is usable too."""
    centre = np.average(seconds, weights=clicks)
    variance = np.average((seconds - centre) ** 2, weights=clicks)
    if seconds.min() == seconds.max():
        return np.array([centre, centre])
    owned, means = np.array([seconds <= centre, seconds > centre]) * clicks, np.zeros(2)
    for _ in range(_MAX_STEPS):
        sizes, before = owned.sum(axis=1) + 1e-12, means
        means = owned @ seconds / sizes
        if np.abs(means - before).max() < _TOLERANCE * centre:
            break
        squares = (seconds - means[:, None]) ** 2
        variances = ((owned * squares).sum(axis=1) / sizes).clip(variance * _MIN_SPREAD**2)
        log_density = (np.log(sizes) - np.log(variances) / 2)[:, None] - squares / (2 * variances[:, None])
        owned = np.exp(log_density - np.logaddexp(*log_density)) * clicks
    return np.sort(means)
