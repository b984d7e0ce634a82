"""Gives each impression the clicks and plays that were logged as events of their own."""

from collections.abc import Collection
from datetime import timedelta

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from trueup.frames import as_lookup, union
from trueup.limits import MAX_SECONDS
from trueup.transforms.duplicates import impression_key

_IMPRESSION, _KEY, _OUTCOME = "_trueup_impression", "_trueup_key", "_trueup_outcome"
_MICROSECONDS = 1_000_000


def distinct_events(events: DataFrame, ids: Collection[str]) -> DataFrame:
    """Events of one request or user, item and instant are repeats. `ids` are those that the logs have too."""
    by_request = F.col("request_id") if "request_id" in ids else F.lit(None).cast("string")
    by_user = F.when(by_request.isNull(), F.col("user_id"))
    return events.groupBy(by_request.alias("request_id"), by_user.alias("user_id"), "item_id", "timestamp").agg(
        F.min("event_date").alias("event_date"),
        F.max("clicked").alias("clicked"),
        F.max("watch_seconds").alias("watch_seconds"),
        F.count("*").alias("copies"),
    )


def match_events(events: DataFrame, count: int, shown: DataFrame, ids: Collection[str], within: timedelta) -> DataFrame:
    """Adds `impression`, which is null for an unmatched event, and gives a matched one its impression's day.

    Sorting events among their impressions costs the same however often one user saw one item. A join would not.
    """
    keyed = events.withColumn(_KEY, F.coalesce(_key("request_id"), _key("user_id")))
    impression = F.struct("timestamp", (-F.col("position")).alias("height"), _identity().alias("id"), "event_date")
    keys = F.explode(F.array(*map(_key, ids))).alias(_KEY)
    candidates = shown.select(keys, "item_id", "timestamp", impression.alias("candidate"))
    engaged = as_lookup(keyed.select(_KEY), count)
    timeline = union([keyed, candidates.where("timestamp IS NOT NULL").join(engaged, _KEY, "semi")])

    def nearest(order: Column) -> Column:
        in_order = Window.partitionBy(_KEY, "item_id").orderBy(order, F.col("candidate").asc_nulls_last())
        return F.last("candidate", ignorenulls=True).over(in_order.rowsBetween(Window.unboundedPreceding, 0))

    def is_near(name: str) -> Column:
        gap = F.unix_micros("timestamp") - F.unix_micros(F.col(name).timestamp)
        return F.abs(gap) <= int(within.total_seconds() * _MICROSECONDS)

    neighbours, match = {"before": nearest(F.asc("timestamp"))}, F.when(is_near("before"), F.col("before"))
    if "request_id" in ids:
        # The request leaves no doubt, so an event may be stamped before its impression, as with a slow clock.
        neighbours["after"] = nearest(F.desc("timestamp"))
        match = match.when(F.col("request_id").isNotNull() & is_near("after"), F.col("after"))
    matched = timeline.withColumns(neighbours).where("candidate IS NULL").withColumn("match", match)
    day = F.coalesce("match.event_date", "event_date").alias("event_date")
    return matched.select(day, F.col("match.id").alias("impression"), "item_id", "clicked", "watch_seconds", "copies")


def total_outcomes(matches: DataFrame) -> DataFrame:
    """One row an impression. Whole microseconds add up to the same in any order."""
    seconds = F.sum(F.round(F.col("watch_seconds") * _MICROSECONDS).cast("bigint")) / _MICROSECONDS
    totals = F.struct(F.max("clicked").alias("clicked"), seconds.alias("seconds"))
    impressions = matches.where("impression IS NOT NULL").groupBy(F.col("impression").alias(_IMPRESSION), "item_id")
    return impressions.agg(totals.alias(_OUTCOME))


def with_outcomes(
    rows: DataFrame, totals: DataFrame, logged: Collection[str], from_events: Collection[str]
) -> DataFrame:
    """`logged` and `from_events` are the fields that each side maps."""
    joined, outcome = rows.withColumn(_IMPRESSION, _identity()).join(totals, [_IMPRESSION, "item_id"], "left"), _OUTCOME
    if "clicked" in from_events:
        was_clicked = F.col("clicked") if "clicked" in logged else F.lit(False)
        joined = joined.withColumn("clicked", was_clicked | F.col(outcome).clicked.eqNullSafe(True))
    if "watch_seconds" in from_events or "watch_seconds" in logged:
        parts = [F.coalesce(seconds, F.lit(0.0)) for seconds in (F.col("watch_seconds"), F.col(outcome).seconds)]
        joined = joined.withColumn("watch_seconds", F.least(parts[0] + parts[1], F.lit(float(MAX_SECONDS))))
    return joined.drop(_IMPRESSION, _OUTCOME)


def _key(name: str) -> Column:
    return F.when(F.col(name).isNotNull(), F.xxhash64(F.lit(name), name, "item_id"))


def _identity() -> Column:
    """The same for an impression's duplicates, so whichever is kept has all its events."""
    return F.xxhash64(impression_key())
