"""Gives each row its part of a split by time."""

from collections.abc import Sequence
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.transforms.propensity import request_hash

PART = "_trueup_part"
_REQUEST = "_trueup_request"


def part_of_day(starts: Sequence[date]) -> Column:
    """0 before the first of the later parts' `starts`, then 1, and so on."""
    return sum(((F.col("event_date") >= start).cast("int") for start in starts), F.lit(0))


def straddling_requests(rows: DataFrame, starts: Sequence[date]) -> DataFrame:
    """The requests with rows in two parts: the first such part, and how many `moved` rows lie in later ones."""
    parts = rows.groupBy(request_hash("split").alias(_REQUEST), part_of_day(starts).alias(PART)).count()
    first = F.min(PART).alias(PART), (F.sum("count") - F.min_by("count", PART)).alias("moved")
    return parts.groupBy(_REQUEST).agg(*first).where("moved > 0")


def with_parts(rows: DataFrame, starts: Sequence[date], straddling: DataFrame | None) -> DataFrame:
    """A request belongs to the part where it began."""
    if straddling is None:
        return rows.withColumn(PART, part_of_day(starts))
    joined = rows.withColumn(_REQUEST, request_hash("split")).join(straddling.drop("moved"), _REQUEST, "left")
    return joined.withColumn(PART, F.coalesce(PART, part_of_day(starts))).drop(_REQUEST)
