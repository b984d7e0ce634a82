"""Inverse propensity weights and the position feature."""

import pandas as pd
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from trueup.contracts import contract
from trueup.frames import small_frame
from trueup.serving.bundle import SERVING_POSITION

_HIDE_ONE_IN = 10


def propensities_frame(spark: SparkSession, rows: pd.DataFrame) -> DataFrame:
    return small_frame(spark, rows, contract("propensities").schema(list(rows))).coalesce(1)


def with_propensities(rows: DataFrame, propensities: DataFrame, max_ipw: float = 100.0) -> DataFrame:
    """Adds `propensity` and `ipw`. Both are null for a segment or position that the fit lacks."""
    curves = F.broadcast(propensities.select("segment", "position", "propensity"))
    inverse = 1 / F.col("propensity")
    # Not `least`, which would give the cap to a row with no propensity.
    ipw = F.when(inverse > max_ipw, max_ipw).otherwise(inverse)
    return rows.join(curves, ["segment", "position"], "left").withColumn("ipw", ipw)


def without_propensities(rows: DataFrame) -> DataFrame:
    return rows.withColumns({"propensity": F.lit(1.0), "ipw": F.lit(1.0)})


def with_position_feature(rows: DataFrame) -> DataFrame:
    """Some whole requests hide their position, so that the model learns the value that it is given at serving."""
    is_hidden = F.col("position").isNull() | (F.pmod(request_hash("position_feature"), _HIDE_ONE_IN) == 0)
    return rows.withColumn("position_feature", F.when(is_hidden, SERVING_POSITION).otherwise(F.col("position")))


def with_top_slot_as_serving_value(rows: DataFrame, top: int) -> DataFrame:
    """Rows that hide their position still carry its bias into the model. Naming the top slot so hides nothing."""
    position = F.col("position")
    return rows.withColumn("position_feature", F.when(position > top, position).otherwise(SERVING_POSITION))


def request_hash(purpose: str) -> Column:
    """One value for the rows of a request. `purpose` keeps different samples independent."""
    own_row = F.xxhash64(F.lit(purpose), "timestamp", "context", "item_id", "position")
    return F.coalesce(known_request_hash(purpose), own_row)


def known_request_hash(purpose: str) -> Column:
    """Null for a row with neither id, whose request cannot be told."""
    salt = F.lit(purpose)
    return F.when(F.col("request_id").isNotNull(), F.xxhash64(salt, "request_id")).when(
        F.col("user_id").isNotNull(), F.xxhash64(salt, "user_id", "timestamp")
    )
