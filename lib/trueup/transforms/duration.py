"""Duration labels (D2Q): a watch time's mid-rank among clicks on items of about the same length."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from trueup.config import Duration, validated
from trueup.contracts import contract
from trueup.frames import small_frame
from trueup.stats.duration import (
    TICKS_PER_LOG_UNIT,
    Bucket,
    bucket_edges,
    edges_from_ticks,
    even_sample,
    make_buckets,
    quantile_grid,
)
from trueup.stats.mixture import interest_grid
from trueup.transforms.clickbait import counted_seconds

_CELL, _INTEREST = "_trueup_cell", "_trueup_interest"


def daily_watch_counts(impressions: DataFrame, max_plays: float) -> DataFrame:
    duration_tick = F.floor(F.log1p("duration_seconds") * TICKS_PER_LOG_UNIT).cast("int").alias("duration_tick")
    ticks = impressions.where("clicked").groupBy(
        "event_date", duration_tick, _watch_tick(max_plays).alias("watch_tick")
    )
    return ticks.agg(F.count("*").alias("clicks"))


def fit_buckets(watch_counts: DataFrame, buckets: int) -> list[Bucket]:
    edges = _edges(watch_counts, buckets)
    bucket = _bucket_of(F.col("duration_tick") + 0.5, (np.log1p(edges) * TICKS_PER_LOG_UNIT).tolist())
    cells = watch_counts.groupBy(bucket.alias("bucket"), "watch_tick")
    return make_buckets(edges, cells.agg(F.sum("clicks").alias("clicks")).toArrow().to_pandas())


def buckets_frame(spark: SparkSession, buckets: Sequence[Bucket]) -> DataFrame:
    columns = {field.name: [getattr(bucket, field.name) for bucket in buckets] for field in fields(Bucket)}
    return small_frame(spark, columns, contract("duration_buckets").schema(list(columns))).coalesce(1)


def buckets_of(fit: DataFrame) -> list[Bucket]:
    return [Bucket(**row) for row in fit.select(*(field.name for field in fields(Bucket))).toArrow().to_pylist()]


def with_duration_labels(rows: DataFrame, fit: DataFrame, max_plays: float = 3.0, label: str = "d2q") -> DataFrame:
    """Adds `duration_bucket`, `watch_quantile`, `watch_decile` and `duration_label`. `max_plays` must be the fit's."""
    buckets, label = buckets_of(fit), validated(Duration, {"label": label}).label
    edges, grid = bucket_edges(buckets), quantile_grid(buckets)
    ticks = grid.shape[1]
    columns = {_CELL: np.arange(grid.size), "watch_quantile": grid.ravel()}
    if label == "d2co":
        columns[_INTEREST] = interest_grid(buckets, ticks).ravel()
    lookup = small_frame(rows.sparkSession, columns)
    clicked = F.col("clicked")
    cell = F.when(clicked, F.col("duration_bucket") * ticks + F.least(_watch_tick(max_plays), F.lit(ticks - 1)))
    rows = rows.withColumn("duration_bucket", _bucket_of(F.col("duration_seconds"), edges))
    joined = rows.withColumn(_CELL, cell.cast("bigint")).join(F.broadcast(lookup), _CELL, "left").drop(_CELL)
    labels = {
        "d2q": F.when(clicked, F.col("watch_quantile")).otherwise(0.0),
        "d2co": F.when(clicked, F.col(_INTEREST)).otherwise(0.0),
        "completion": F.when(clicked, counted_seconds(max_plays)).otherwise(0.0) / F.col("duration_seconds"),
    }
    return joined.withColumns(
        {
            "watch_quantile": labels["d2q"],
            "watch_decile": F.when(clicked, (F.col("watch_quantile") * 10).cast("int") + 1).otherwise(0),
            "duration_label": labels[label],
        }
    ).drop(_INTEREST)


def without_duration_labels(rows: DataFrame) -> DataFrame:
    """The labels are null and not zero, so that no model trains on them by mistake."""
    kinds = {"watch_quantile": "double", "watch_decile": "int", "duration_label": "double"}
    return rows.withColumns({"duration_bucket": F.lit(0), **{name: F.lit(None).cast(kinds[name]) for name in kinds}})


def _watch_tick(max_plays: float) -> Column:
    return (F.log1p(counted_seconds(max_plays)) * TICKS_PER_LOG_UNIT + 0.5).cast("int")


def _edges(watch_counts: DataFrame, buckets: int) -> list[float]:
    known = watch_counts.where(F.col("duration_tick").isNotNull()).groupBy("duration_tick")
    counts = known.agg(F.sum("clicks").alias("clicks")).toArrow().sort_by("duration_tick")
    if buckets == 1 or counts.num_rows == 0:
        return []
    ticks, clicks = counts["duration_tick"].to_numpy(), counts["clicks"].to_numpy()
    # `approxQuantile` changes with partitioning, so it reads a bounded sample in one partition and a fixed order.
    sample = small_frame(watch_counts.sparkSession, {"tick": even_sample(ticks, clicks)}).coalesce(1)
    quantiles = sample.approxQuantile("tick", [n / buckets for n in range(1, buckets)], 0.0)
    return edges_from_ticks(quantiles, longest_tick=int(ticks[-1]))


def _bucket_of(duration: Column, edges: Sequence[float]) -> Column:
    """Both are in seconds, or both in ticks."""

    def search(low: int, high: int) -> Column:
        if low == high:
            return F.lit(low + 1)
        middle = (low + high) // 2
        return F.when(duration < edges[middle], search(low, middle)).otherwise(search(middle + 1, high))

    return F.when(duration.isNull(), 0).otherwise(search(0, len(edges)))
