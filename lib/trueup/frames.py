"""The vocabulary that transforms, checks and the lake share for talking to DataFrames."""

from collections.abc import Iterable, Mapping
from datetime import date
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from trueup.days import DayRange
from trueup.limits import MAX_BROADCAST_ROWS

# Columns that travel with a source's rows. No name of the user's may start with `_trueup`.
SOURCE_FILE = "_trueup_source_file"
MALFORMED_LINE = "_trueup_malformed_line"


def quoted(name: str) -> str:
    """A name as a SQL identifier, whatever dots, spaces or backticks it holds."""
    return "`" + name.replace("`", "``") + "`"


def comparable(name: str) -> str:
    """The same for `Play ms` and `play_ms`."""
    return "_".join(name.lower().split())


def on_days(days: Iterable[date | None]) -> str:
    """A SQL predicate for these days. `None` is the rows that have no day."""
    wanted = set(days)
    dated = ", ".join(f"DATE '{day}'" for day in sorted(day for day in wanted if day))
    tests = [f"event_date IN ({dated})"] if dated else []
    if None in wanted:
        tests.append("event_date IS NULL")
    return " OR ".join(tests) or "false"


def in_days(days: DayRange) -> str:
    """A SQL predicate. Not BETWEEN, on which Delta's `replaceWhere` crashes."""
    return f"event_date >= DATE '{days.first}' AND event_date <= DATE '{days.last}'"


def per_day(values: Mapping[date, int] | Mapping[date, float], data_type: str) -> Column:
    """The value for each row's `event_date`, as one array lookup."""
    first = min(values)
    slots = [values.get(date.fromordinal(n), "") for n in range(first.toordinal(), max(values).toordinal() + 1)]
    return F.get(array_literal(slots, data_type), F.datediff("event_date", F.lit(first)))


def array_literal(numbers: Iterable[object], data_type: str) -> Column:
    """Made from one text literal, since each Python literal is a round trip to the JVM. A blank is null."""
    return F.split(F.lit(",".join(map(str, numbers))), ",").try_cast(f"array<{data_type}>")


def computed_once(value: Column) -> Column:
    """Spark copies a column's expression into every filter that reads it, but not through a generator."""
    return F.explode(F.array(value))


def with_columns(rows: DataFrame, columns: Mapping[str, Column]) -> DataFrame:
    """Spark Connect's `withColumns` fails when there are none."""
    return rows.withColumns(dict(columns)) if columns else rows


def union(parts: Iterable[DataFrame]) -> DataFrame:
    """A column that a part lacks is null there."""
    return reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), parts)


def small_frame(spark: SparkSession, columns: Mapping[str, Any], schema: str | None = None) -> DataFrame:
    """A frame from lists or arrays. Arrow hands it to the JVM whole, so no Python worker starts."""
    return spark.createDataFrame(pa.table(dict(columns)), schema)


def as_lookup(table: DataFrame, rows: int) -> DataFrame:
    """The right side of a join, broadcast where it is small enough that wide rows need not move."""
    return F.broadcast(table) if rows <= MAX_BROADCAST_ROWS else table
