"""What `trueup.serving` needs to know of the duration fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trueup.config import Duration
from trueup.stats.duration import TICKS_PER_LOG_UNIT, Bucket, bucket_edges, click_grid, quantile_grid
from trueup.stats.mixture import interest_bounds


def describe_durations(buckets: Sequence[Bucket], settings: Duration, has_clicks: bool) -> dict[str, Any]:
    """`inverses` has, for each bucket number, points on the line from a label back to seconds."""
    inverses = {"d2q": _quantile_inverses, "d2co": _interest_inverses}.get(settings.label, lambda _: [])(buckets)
    return {
        "label": settings.label,
        "has_clicks": has_clicks,
        "max_plays": settings.max_plays,
        "edges": bucket_edges(buckets),
        "inverses": inverses,
    }


def _quantile_inverses(buckets: Sequence[Bucket]) -> list[dict[str, list[float]]]:
    """A run of tied watch times holds all the ranks that it spans."""
    inverses = []
    for clicks, middles in zip(click_grid(buckets), quantile_grid(buckets), strict=True):
        ticks = np.flatnonzero(clicks)
        reach = (clicks[ticks] - 1) / 2 / clicks.sum()
        labels = np.column_stack([middles[ticks] - reach, middles[ticks] + reach]).ravel()
        labels, first = np.unique(labels, return_index=True)
        seconds = np.expm1(ticks.repeat(2)[first] / TICKS_PER_LOG_UNIT)
        inverses.append({"labels": labels.round(10).tolist(), "seconds": seconds.round(4).tolist()})
    return inverses


def _interest_inverses(buckets: Sequence[Bucket]) -> list[dict[str, list[float]]]:
    return [{"labels": [0.0, 1.0], "seconds": bounds.tolist()} for bounds in interest_bounds(buckets)]
