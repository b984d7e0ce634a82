"""What the report draws of the position and duration fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from trueup.stats.duration import TICKS_PER_LOG_UNIT, Bucket, click_grid, mid_ranks

_SEGMENTS, _POSITIONS = 6, 60


def position_chart(curves: pd.DataFrame, counts: pd.DataFrame) -> dict[str, Any]:
    """The largest segments' curves, with their raw click rates."""
    totals = counts[counts.measure.isin(["impressions", "clicks"])]
    slots = totals.groupby(["segment", "position", "measure"]).amount.sum().unstack().rename(columns={"clicks": "raw"})
    largest = slots.impressions.groupby("segment").sum().nlargest(_SEGMENTS).index
    shown = curves.join((slots.raw / slots.impressions).rename("click_rate"), on=["segment", "position"], how="inner")
    columns = ["position", "propensity", "lower", "upper", "evidence", "clicks", "click_rate"]
    return {name: as_lists(shown[shown.segment == name].head(_POSITIONS)[columns]) for name in largest}


def duration_chart(buckets: Sequence[Bucket]) -> dict[str, Any]:
    """For each known duration, its clicks' mean watch time and its mean rank among all clicks and in the bucket."""
    known = [bucket for bucket in buckets if bucket.duration_bucket]
    grid = click_grid(buckets)[[bucket.duration_bucket for bucket in known]]
    shares = grid / grid.sum(axis=1, keepdims=True)
    columns = {
        "min_seconds": [bucket.min_seconds for bucket in known],
        "watch_seconds": shares @ np.expm1(np.arange(grid.shape[1]) / TICKS_PER_LOG_UNIT),
        "before": shares @ mid_ranks(grid.sum(axis=0, keepdims=True).clip(1e-3))[0],
        "after": (shares * mid_ranks(grid)).sum(axis=1),
    }
    return as_lists(pd.DataFrame(columns))


def as_lists(table: pd.DataFrame) -> dict[str, Any]:
    """JSON has no NaN."""
    return dict(table.round(6).astype(object).where(table.notna(), None).to_dict("list"))
