"""Lists for LambdaRank.

Both trainers divide a list's gradients by its ideal DCG, which would cancel the watch time and `ipw` of a list with one
click. So each list's weight is that DCG.
"""

import math
from collections.abc import Callable
from itertools import accumulate

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from trueup.frames import array_literal
from trueup.transforms.propensity import request_hash
from trueup.transforms.trainer_rows import VALUE

LIST_LENGTH = "_trueup_list_length"
_LIST, _BLOCKS = "_trueup_list", 256
# LightGBM takes whole labels and a gain for each, so values are rounded to this geometric ladder.
_LOWEST_GAIN, _GAIN_STEP = 1e-3, 1.1


def label_gains(highest_label: int) -> list[float]:
    return [0.0, *(float(f"{_LOWEST_GAIN * _GAIN_STEP**step:.6g}") for step in range(highest_label))]


def list_rows(rows: DataFrame, is_graded: bool, cache: Callable[[DataFrame], DataFrame]) -> DataFrame:
    """Adds `label`, `weight`, `qid` and `LIST_LENGTH`. A list with one row or no value teaches nothing, and goes."""
    value = F.col(VALUE)
    steps = F.round(F.log(value / _LOWEST_GAIN) / math.log(_GAIN_STEP)).cast("int")
    grade = F.when(value > 0, F.greatest(steps, F.lit(0)) + 1).otherwise(0)
    rows = rows.withColumns({"label": grade if is_graded else value, _LIST: request_hash("lists")})
    label = F.col("label")
    gain = F.when(label > 0, _LOWEST_GAIN * F.pow(_GAIN_STEP, label - 1) if is_graded else label)
    lists = rows.groupBy(_LIST).agg(_ideal_dcg(F.collect_list(gain)).alias("weight"), F.count("*").alias(LIST_LENGTH))
    return rows.join(_numbered(cache(lists.where((F.col("weight") > 0) & (F.col(LIST_LENGTH) > 1)))), _LIST)


def in_list_order(rows: DataFrame) -> DataFrame:
    """Within a list, not by position, which would leak through ties in a model's scores."""
    return rows.orderBy("qid", F.xxhash64("qid", "item_id"))


def _ideal_dcg(gains: Column) -> Column:
    discounted = F.transform(F.sort_array(gains, asc=False), lambda gain, rank: gain / F.log2(rank + 2))
    return F.aggregate(discounted, F.lit(0.0), lambda total, term: total + term)


def _numbered(lists: DataFrame) -> DataFrame:
    """XGBoost keeps 32 bits of a `qid`, so they count from 0. Numbering within blocks spreads the work."""
    block = F.pmod(_LIST, _BLOCKS).cast("int")
    sizes = dict[int, int](lists.groupBy(block).count().collect())
    offsets = array_literal(accumulate((sizes.get(number, 0) for number in range(_BLOCKS)), initial=0), "bigint")
    return lists.withColumn(
        "qid", F.get(offsets, block) + F.row_number().over(Window.partitionBy(block).orderBy(_LIST)) - 1
    )
