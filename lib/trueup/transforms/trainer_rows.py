"""`label` and `weight` in the form that a trainer reads correctly."""

import math
from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.transforms.duplicates import impression_key

VALUE = "_trueup_value"
_RATE_STEPS = 1 << 30


def target_value(target: str) -> Column:
    """What a row adds to the target's expected value: as if in the top slot, unless `ipw` is 1."""
    values = {"clicks": F.col("clicked").cast("double"), "duration": F.col("duration_label")}
    return values[target] * F.col("ipw") if target in values else F.col("gain")


def pointwise_rows(rows: DataFrame, form: str) -> DataFrame:
    """`rows` has `VALUE`."""
    return _FORMS[form](rows, F.col(VALUE))


def sample_negatives(rows: DataFrame, rate: float, is_sampled: Column) -> DataFrame:
    """Keeps this share of the rows with no click, and lets each stand for those that were dropped."""
    is_thinned = is_sampled & ~F.col("clicked")
    draw = F.pmod(F.xxhash64(F.lit("negatives"), impression_key()), _RATE_STEPS)
    kept = rows.where(~is_thinned | (draw < math.ceil(rate * _RATE_STEPS)))
    return kept.withColumn("weight", F.col("weight") / F.when(is_thinned, rate).otherwise(1.0))


def _labelled(rows: DataFrame, label: Column, weight: Column) -> DataFrame:
    return rows.withColumns({"label": label, "weight": weight})


def _two_rows(rows: DataFrame, value: Column) -> DataFrame:
    doubled = rows.withColumn("label", F.explode(F.when(value > 0, F.lit([0, 1])).otherwise(F.lit([0]))))
    return doubled.withColumn("weight", F.when(F.col("label") == 1, value).otherwise(1.0))


_FORMS: dict[str, Callable[[DataFrame, Column], DataFrame]] = {
    "soft": lambda rows, value: _labelled(rows, value / (1 + value), 1 + value),
    "poisson": lambda rows, value: _labelled(rows, value, 1 / F.col("ipw")),
    "squared": lambda rows, value: _labelled(rows, value, F.lit(1.0)),
    "two_rows": _two_rows,
    # A click with no value stays, since `log_q` describes batches that hold every click.
    "positives": lambda rows, value: _labelled(rows.where("clicked"), F.lit(1), value),
}
