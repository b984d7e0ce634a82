"""The counts whose strata span days, so that they come from the window's rows."""

from datetime import date

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from trueup.transforms.interventions.flows import band, count_flows, fold_of, harvestable, in_units, pair_up, with_peers

_ALL_DAYS = -1


def version_totals(impressions: DataFrame) -> DataFrame:
    versions = _versioned(impressions).groupBy("segment", "event_date", "ranker_version")
    return versions.agg(F.count("*").alias("impressions"))


def rollout_flows(impressions: DataFrame, spans: DataFrame) -> DataFrame:
    """Flows between versions over all days (`rollout`) and within a span (`near_switch`), and within a version.

    `spans` gives a `span` to each `segment` and `event_date` that is to be counted.
    """
    rows = _versioned(impressions).join(F.broadcast(spans), ["segment", "event_date"], "inner")
    rows = rows.withColumn("span", F.explode(F.array(F.lit(_ALL_DAYS), "span")))
    strata = {
        "is_near": F.col("span") != _ALL_DAYS,
        "fold": fold_of(F.xxhash64("context")),
        "stratum": F.xxhash64("span", "context", "item_id"),
    }
    flows = count_flows(rows.withColumns(strata), ["segment", "is_near", "fold"]).where(
        "NOT (is_near AND same_version)"
    )
    measure = F.when(F.col("is_near"), "near_switch").when(F.col("same_version"), "reordered").otherwise("rollout")
    return flows.withColumn("measure", measure).drop("is_near", "same_version")


def click_trends(impressions: DataFrame, first_day: date) -> DataFrame:
    """For the drift test: the score of a trend in each item's clicks at one position and version, and its information.

    `rise` is how far the item moves up, in log positions, from its earlier cells to its later ones.
    """
    day = F.datediff("event_date", F.lit(first_day))
    stratum = F.xxhash64("context", "item_id").alias("stratum")
    cells = _versioned(impressions).groupBy("segment", stratum, "ranker_version", "position")
    trends = cells.agg(
        F.count("*").alias("rows"),
        F.avg(day).alias("day"),
        (F.sum(F.when(F.col("clicked"), day).otherwise(0)) - F.count_if("clicked") * F.avg(day)).alias("score"),
        (F.count_if("clicked") * F.var_pop(day)).alias("information"),
    )
    item = Window.partitionBy("segment", "stratum")
    mean_day = F.sum(F.expr("rows * day")).over(item) / F.sum("rows").over(item)
    trends = trends.withColumn("lateness", F.col("rows") * (F.col("day") - mean_day))
    rise = F.try_divide(-F.sum(F.col("lateness") * F.log("position")).over(item), F.sum(F.abs("lateness")).over(item))
    sums = {
        "score": "score",
        "information": "information",
        "rise_score": "rise * score",
        "rise_information": "rise * information",
        "rise_squared_information": "rise * rise * information",
    }
    moved = trends.withColumns({"rise": rise, "spread": F.sum(F.abs("lateness")).over(item)}).where("spread > 1e-6")
    return moved.groupBy("segment", "ranker_version").agg(*(F.sum(F.expr(sums[name])).alias(name) for name in sums))


def position_pairs(impressions: DataFrame) -> DataFrame:
    """The published estimators' `pair_clicks` and `pair_weight`. Any change of position counts."""
    keys = ["segment", "fold"]
    strata = {"fold": fold_of(F.xxhash64("context")), "stratum": F.xxhash64("context", "item_id"), "band": band()}
    rows = impressions.where("context IS NOT NULL").withColumns(strata)
    cells = rows.groupBy(*keys, "stratum", "band").agg(
        F.count("*").alias("exposure"), F.count_if("clicked").alias("clicks"), F.lit(0).alias("version")
    )
    weight = F.expr("exposure * other_exposure / (exposure + other_exposure)")
    pairs = pair_up(with_peers(cells, keys)).groupBy(*keys, "position", "other_position")
    totals = pairs.agg(
        in_units(weight * F.col("clicks") / F.col("exposure")).alias("pair_clicks"),
        in_units(weight).alias("pair_weight"),
        F.sum("own_clicks").alias("clicks"),
    )
    return totals.unpivot([*keys, "position", "other_position", "clicks"], None, "measure", "amount")


def _versioned(impressions: DataFrame) -> DataFrame:
    return harvestable(impressions).where(F.col("ranker_version").isNotNull())
