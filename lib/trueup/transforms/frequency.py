"""Item frequencies, for the logQ correction of in-batch negatives."""

from collections.abc import Mapping
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.frames import per_day
from trueup.stats.frequency import day_weights, decayed_total
from trueup.transforms.clickbait import counted_seconds


def daily_item_counts(impressions: DataFrame, max_plays: float = 3.0) -> DataFrame:
    # Whole milliseconds add up to the same in any order.
    watched = F.when(F.col("clicked"), (counted_seconds(max_plays) * 1000 + 0.5).cast("bigint"))
    return impressions.groupBy("event_date", "item_id").agg(
        F.count("*").alias("impressions"),
        F.count_if("clicked").alias("positives"),
        F.sum(F.coalesce(watched, F.lit(0))).alias("watch_ms"),
    )


def positives_by_day(item_counts: DataFrame) -> dict[date, int]:
    return {day[0]: day[1] for day in item_counts.groupBy("event_date").agg(F.sum("positives")).collect()}


def item_frequencies(item_counts: DataFrame, positives: Mapping[date, int], half_life_days: float | None) -> DataFrame:
    weights, total = day_weights(positives, half_life_days), decayed_total(positives, half_life_days)
    count = _decayed_count(per_day(weights, "double")) if half_life_days else F.greatest(F.sum("positives"), F.lit(0.5))
    items = item_counts.groupBy("item_id").agg(
        F.sum("impressions").alias("impressions"),
        F.sum("positives").alias("positives"),
        (F.sum("watch_ms") / 1000).alias("watch_seconds"),
        (count / total).alias("item_probability"),
    )
    return items.withColumn("log_q", F.log("item_probability"))


def with_frequencies(rows: DataFrame, frequencies: DataFrame) -> DataFrame:
    """Adds `item_probability` and `log_q`."""
    return rows.join(frequencies.select("item_id", "item_probability", "log_q"), "item_id", "left")


def _decayed_count(weight: Column) -> Column:
    """An item with no positives gets half a click on the last day that it was shown."""
    # Adding in day order makes the sum the same for any partitioning.
    terms = F.sort_array(F.collect_list(F.struct("event_date", (F.col("positives") * weight).alias("term"))))
    decayed = F.aggregate(terms["term"], F.lit(0.0), lambda total, term: total + term)
    return F.when(F.sum("positives") > 0, decayed).otherwise(F.max(weight) / 2)
