"""Watch-time weights, so that a model learns time watched and not the urge to click."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F


def counted_seconds(max_plays: float) -> Column:
    """Watch time up to `max_plays` durations. `least` skips a null, so an unknown duration caps nothing."""
    return F.when(F.col("watch_seconds").isNotNull(), F.least("watch_seconds", F.col("duration_seconds") * max_plays))


def with_watch_weights(rows: DataFrame, max_plays: float = 3.0) -> DataFrame:
    """Adds `watch_weight`, `gain`, `soft_label` and `sample_weight`. With `ipw`, they correct position too."""
    clicked, seconds = F.col("clicked"), F.coalesce(counted_seconds(max_plays), F.lit(1.0))
    gain = F.when(clicked, seconds * F.col("ipw") if "ipw" in rows.columns else seconds).otherwise(0.0)
    return rows.withColumns(
        {
            "watch_weight": F.when(clicked, seconds).otherwise(1.0),
            "gain": gain,
            "soft_label": gain / (1 + gain),
            "sample_weight": 1 + gain,
        }
    )
