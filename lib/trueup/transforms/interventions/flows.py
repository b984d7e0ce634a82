"""Compares positions within strata.

A stratum is a set of impressions that share one relevance. Each of its clicks is shared out among its positions, in
proportion to their exposure under a pilot curve of 1/position. The shares are the flows.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from trueup.frames import array_literal
from trueup.stats.propensity.counts import BAND_OF_POSITION, FOLDS, UNITS_PER_CLICK

# Exposures are whole numbers, so that their sums do not depend on partitioning.
_PILOT_SCALE = 720_720


def harvestable(impressions: DataFrame) -> DataFrame:
    """The rows that sit where a ranker put them, in a list that can be compared with others."""
    is_moved = (F.col("original_position") != F.col("position")).eqNullSafe(True)
    return impressions.where(~F.col("randomized") & ~is_moved & F.col("context").isNotNull())


def fold_of(cluster_hash: Column) -> Column:
    return F.pmod(cluster_hash, FOLDS).cast("int")


def band() -> Column:
    return F.get(array_literal(BAND_OF_POSITION.tolist(), "int"), F.col("position") - 1)


def in_units(clicks: Column) -> Column:
    return F.sum(F.rint(clicks * UNITS_PER_CLICK).cast("bigint"))


def count_cells(rows: DataFrame, keys: list[str]) -> DataFrame:
    """`rows` has `stratum` and the keys. Counting cells first keeps a hot context from reaching one task as rows."""
    cells = rows.groupBy(*keys, "stratum", F.hash("ranker_version").alias("version"), band().alias("band"))
    exposure = F.sum(F.expr(f"{_PILOT_SCALE} div position"))
    return cells.agg(exposure.alias("exposure"), F.count_if("clicked").alias("clicks"))


def with_peers(cells: DataFrame, keys: list[str]) -> DataFrame:
    """Adds `peers`, the cells of the stratum, and their `total_exposure`."""
    stratum = Window.partitionBy("stratum", *keys)
    peers = F.collect_list(F.struct("version", "band", "exposure"))
    return cells.withColumns({"total_exposure": F.sum("exposure").over(stratum), "peers": peers.over(stratum)})


def pair_up(cells: DataFrame) -> DataFrame:
    """One row for each cell and peer at another position. A cell's `own_clicks` are on one of its rows only."""

    def compared(peer: Column) -> Column:
        return F.struct(
            (peer.version == F.col("version")).alias("same_version"),
            peer.band.alias("other_position"),
            peer.exposure.alias("other_exposure"),
        )

    others = F.transform(F.filter("peers", lambda peer: peer.band != F.col("band")), compared)
    # The first peer is of another version if any is, whichever order they were collected in.
    pairs = cells.select("*", F.posexplode(F.sort_array(others)).alias("rank", "pair")).drop("peers")
    own_clicks = F.when(F.col("rank") == 0, F.col("clicks")).otherwise(0)
    return pairs.select("*", "pair.*", F.col("band").alias("position"), own_clicks.alias("own_clicks"))


def count_flows(rows: DataFrame, keys: list[str]) -> DataFrame:
    """By the keys, `same_version`, `position` and `other_position`: the flow's `amount`, and supporting `clicks`."""
    pairs = pair_up(with_peers(count_cells(rows, keys), keys).where("clicks > 0"))
    flow = F.col("other_exposure") / F.col("total_exposure") * F.col("clicks")
    grouped = pairs.groupBy(*keys, "same_version", "position", "other_position")
    return grouped.agg(in_units(flow).alias("amount"), F.sum("own_clicks").alias("clicks"))
