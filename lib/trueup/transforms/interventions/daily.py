"""The counts that are kept for each day, since they add up across days."""

from collections.abc import Mapping
from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from trueup.frames import per_day, union
from trueup.limits import MAX_BROADCAST_ROWS
from trueup.transforms.interventions.flows import count_flows, fold_of, harvestable, in_units
from trueup.transforms.propensity import known_request_hash, request_hash

_SAMPLED_ROWS_PER_DAY = 50_000
_KEYS = ["event_date", "segment", "fold"]


def daily_position_counts(
    impressions: DataFrame, rows_by_day: Mapping[date, int], has_shuffles: bool, has_swaps: bool
) -> DataFrame:
    parts = [_concurrent_flows(impressions), position_totals(impressions), _list_shapes(impressions, rows_by_day)]
    if has_shuffles or has_swaps:
        parts.append(_randomized_flows(_swap_strata(impressions) if has_swaps else _shuffle_strata(impressions)))
    return union(parts)


def position_totals(impressions: DataFrame) -> DataFrame:
    keys = ["event_date", "segment", "position"]
    versions = impressions.groupBy(*keys, "ranker_version")
    by_version = versions.agg(F.count("*").alias("rows"), F.count_if("clicked").alias("clicks"))
    totals = by_version.groupBy(keys).agg(
        F.sum("rows").alias("impressions"),
        F.sum("clicks").alias("clicks"),
        # The rows times the chance that two of them share a version.
        F.expr("sum(CAST(rows AS DECIMAL(14)) * CAST(rows AS DECIMAL(14))) div sum(rows)").alias("same_version_rows"),
    )
    return totals.unpivot([*keys], None, "measure", "amount")


def _concurrent_flows(impressions: DataFrame) -> DataFrame:
    strata = {"fold": fold_of(F.xxhash64("context")), "stratum": F.xxhash64("context", "item_id")}
    flows = count_flows(_near_clicks(harvestable(impressions).withColumns(strata)), _KEYS)
    measure = F.when(F.col("same_version"), "within_version").otherwise("across_versions")
    return flows.withColumn("measure", measure).drop("same_version")


def _near_clicks(rows: DataFrame) -> DataFrame:
    """Drops most strata with no click, which give no flow. A short hash bounds the broadcast, and only spares fewer."""
    short = F.pmod(F.xxhash64("event_date", "stratum"), MAX_BROADCAST_ROWS)
    clicked = rows.where("clicked").select(short.alias("clicked_stratum")).distinct()
    return rows.join(F.broadcast(clicked), short == F.col("clicked_stratum"), "semi")


def _randomized_flows(strata: DataFrame) -> DataFrame:
    flows = count_flows(strata.withColumn("fold", fold_of(_cluster())), _KEYS)
    return flows.withColumn("measure", F.lit("randomized")).drop("same_version")


def _cluster() -> Column:
    by_column = F.coalesce(*(F.when(F.col(name).isNotNull(), F.xxhash64(name)) for name in ("context", "user_id")))
    return F.coalesce(by_column, request_hash("fold"))


def _shuffle_strata(impressions: DataFrame) -> DataFrame:
    """Rows with no `request_id` share one stratum."""
    return impressions.where("randomized").withColumn("stratum", F.xxhash64("request_id"))


def _swap_strata(impressions: DataFrame) -> DataFrame:
    """Rows that a ranker put in one slot share a relevance, wherever a swap then moved them.

    Some teams flag a swapped list as `randomized`. So on a day when a flagged row moved, no flag means a full shuffle.
    """
    traffic = ["event_date", "segment", "randomized"]
    swapping = F.broadcast(impressions.where("original_position != position").select(traffic).distinct())
    # Only a long list can move an item deep, and long lists may hold better items.
    length = F.max("position").over(Window.partitionBy("event_date", request_hash("length")))
    has_list = F.col("request_id").isNotNull()
    stratum = F.xxhash64("randomized", "original_position", F.when(has_list, length), "ranker_version")
    swaps = impressions.join(swapping, traffic, "semi").withColumn("stratum", stratum)
    shuffles = _shuffle_strata(impressions.join(swapping, traffic, "anti"))
    return swaps.where("original_position IS NOT NULL").unionByName(shuffles)


def _list_shapes(impressions: DataFrame, rows_by_day: Mapping[date, int]) -> DataFrame:
    """A sample of the lists with a click and two rows or more, counted by their last position."""
    keep_one_in = per_day({day: 1 + rows // _SAMPLED_ROWS_PER_DAY for day, rows in rows_by_day.items()}, "bigint")
    sample = impressions.withColumn("list", known_request_hash("shapes")).where(F.pmod("list", keep_one_in) == 0)
    lists = sample.groupBy("event_date", "segment", "list").agg(
        F.count("*").alias("rows"),
        F.count_if("clicked").alias("clicks"),
        F.min("position").alias("top"),
        F.max("position").alias("end"),
        F.max(F.when(F.col("clicked"), F.col("position"))).alias("last_click"),
    )
    measures = {
        "clicked_lists": F.count("*"),
        "lists_ending_in_click": F.count_if(F.expr("last_click = end")),
        "chance_of_ending_in_click": in_units(F.expr("clicks / rows")),
        "rows_of_lists": F.sum("rows"),
        "slots_of_lists": F.sum(F.expr("end - top + 1")),
    }
    totals = lists.where("clicks > 0 AND top < end").groupBy("event_date", "segment", F.col("end").alias("position"))
    totals_by_end = totals.agg(*(measure.alias(name) for name, measure in measures.items()))
    return totals_by_end.unpivot(["event_date", "segment", "position"], [*measures], "measure", "amount")
