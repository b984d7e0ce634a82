"""Reduces impressions to the counts that identify a position curve.

A stratum is a set of impressions that share one relevance. Each of its clicks is shared out among its positions, in
proportion to their exposure under a pilot curve of 1/position. The shares are the flows.
"""

from collections.abc import Mapping, Sequence
from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from trueup.frames import per_day
from trueup.stats.curve import FLOW_UNITS_PER_CLICK, FOLDS
from trueup.transforms.propensity import request_hash

# Exposures and flows are whole numbers, so that their sums do not depend on partitioning.
_PILOT_SCALE = 720_720
_SAMPLED_ROWS_PER_DAY = 50_000


def daily_position_counts(impressions: DataFrame, rows_by_day: Mapping[date, int]) -> DataFrame:
    parts = _daily_flows(impressions), position_totals(impressions), _list_endings(impressions, rows_by_day)
    return parts[0].unionByName(parts[1], allowMissingColumns=True).unionByName(parts[2], allowMissingColumns=True)


def position_totals(impressions: DataFrame) -> DataFrame:
    keys = ["event_date", "segment", "position"]
    totals = impressions.groupBy(keys).agg(F.count("*").alias("impressions"), F.count_if("clicked").alias("clicks"))
    return totals.unpivot([*keys], ["impressions", "clicks"], "measure", "amount")


def version_totals(impressions: DataFrame) -> DataFrame:
    return _harvestable(impressions).groupBy("event_date", "ranker_version").agg(F.count("*").alias("impressions"))


def rollout_flows(impressions: DataFrame, days: Sequence[date]) -> DataFrame:
    """Flows between ranker versions: `rollout` over all the days, and `near_switch` within two days in a row."""
    day_number = per_day({day: number for number, day in enumerate(sorted(days))}, "int")
    all_days = -2
    spans = _harvestable(impressions).withColumn(
        "span", F.explode(F.array(F.lit(all_days), day_number - 1, day_number))
    )
    kind = F.when(F.col("span") == all_days, "rollout").otherwise("near_switch").alias("kind")
    stratum = F.xxhash64("span", "context", "item_id").alias("stratum")
    rows = spans.select("segment", kind, _fold(F.xxhash64("context")), stratum, *_cell())
    flows = _flows(rows, ["segment", "kind", "fold"]).where("NOT same_version")
    return flows.drop("same_version").withColumnRenamed("kind", "measure")


def _harvestable(impressions: DataFrame) -> DataFrame:
    return impressions.where(~F.col("randomized") & F.col("context").isNotNull())


def _daily_flows(impressions: DataFrame) -> DataFrame:
    """A shuffled row counts as randomized evidence alone, so that no click counts twice."""
    shuffled = F.col("randomized")
    fold = _fold(F.when(shuffled, request_hash("fold")).otherwise(F.xxhash64("context")))
    stratum = F.when(shuffled, F.xxhash64("request_id")).otherwise(F.xxhash64("context", "item_id")).alias("stratum")
    rows = impressions.where(shuffled | F.col("context").isNotNull())
    keys = ["event_date", "segment", "randomized", "fold"]
    flows = _flows(rows.select(*keys[:-1], fold, stratum, *_cell()), keys)
    measure = F.when(shuffled, "randomized").when(F.col("same_version"), "within_version").otherwise("across_versions")
    return flows.withColumn("measure", measure).drop("randomized", "same_version")


def _fold(cluster_hash: Column) -> Column:
    return F.pmod(cluster_hash, FOLDS).cast("int").alias("fold")


def _cell() -> list[Column]:
    return [F.hash("ranker_version").alias("version"), F.col("position"), F.col("clicked")]


def _flows(rows: DataFrame, keys: list[str]) -> DataFrame:
    # Counting cells first keeps a hot context from reaching one task as rows.
    cells = rows.groupBy(*keys, "stratum", "version", "position").agg(
        (F.count("*") * F.expr(f"{_PILOT_SCALE} div position")).alias("exposure"), F.count_if("clicked").alias("clicks")
    )
    stratum = Window.partitionBy("stratum", *keys)
    with_peers = cells.withColumns(
        {
            "total_exposure": F.sum("exposure").over(stratum),
            "peers": F.collect_list(F.struct("version", "position", "exposure")).over(stratum),
        }
    )
    pairs = with_peers.where("clicks > 0").withColumn("peer", F.explode("peers")).where("peer.position != position")
    flow = F.col("peer.exposure") / F.col("total_exposure") * F.col("clicks") * FLOW_UNITS_PER_CLICK
    same_version = (F.col("version") == F.col("peer.version")).alias("same_version")
    grouped = pairs.groupBy(*keys, same_version, "position", F.col("peer.position").alias("other_position"))
    return grouped.agg(F.sum(F.rint(flow).cast("bigint")).alias("amount"))


def _list_endings(impressions: DataFrame, rows_by_day: Mapping[date, int]) -> DataFrame:
    """From a sample of lists with a click and two rows or more, how many end in a click."""
    keep_one_in = per_day({day: 1 + rows // _SAMPLED_ROWS_PER_DAY for day, rows in rows_by_day.items()}, "bigint")
    sample = impressions.withColumn("list", request_hash("endings")).where(F.pmod("list", keep_one_in) == 0)
    lists = sample.groupBy("event_date", "segment", "list").agg(
        F.min("position").alias("top"),
        F.max("position").alias("end"),
        F.max(F.when(F.col("clicked"), F.col("position"))).alias("last_click"),
    )
    totals = (
        lists.where("last_click IS NOT NULL AND top < end")
        .groupBy("event_date", "segment")
        .agg(F.count("*").alias("clicked_lists"), F.count_if(F.expr("last_click = end")).alias("lists_ending_in_click"))
    )
    return totals.unpivot(["event_date", "segment"], ["clicked_lists", "lists_ending_in_click"], "measure", "amount")
