"""Durations from the item catalogue."""

import math

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.config import Items
from trueup.frames import MALFORMED_LINE, quoted
from trueup.limits import MAX_SECONDS
from trueup.transforms import values
from trueup.transforms.expressions import evaluate, given, source_columns
from trueup.transforms.text_types import TextTypes

_ITEM, _DURATION = "items.columns.item_id", "items.columns.duration_seconds"
_LISTED_SECONDS = "_trueup_listed_seconds"


def item_durations(rows: DataFrame, items: Items, types: TextTypes) -> DataFrame:
    """One row an item, so that the join adds no rows. An item listed with two durations has a null one."""
    rows = _evaluated(rows, items, types)
    item_id, seconds = values.as_text(*given(rows, _ITEM)), values.as_number(*given(rows, _DURATION))
    usable = rows.where(item_id.isNotNull() & (seconds > 0) & (seconds <= MAX_SECONDS))
    agreed = F.when(F.min(seconds) == F.max(seconds), F.min(seconds))
    return usable.groupBy(item_id.alias("item_id")).agg(agreed.alias("duration_seconds"))


def unreadable_durations(rows: DataFrame, items: Items, types: TextTypes) -> DataFrame:
    """The catalogue's own rows whose duration is neither blank nor a number."""
    evaluated = _evaluated(rows, items, types)
    duration = given(evaluated, _DURATION)
    is_unreadable = ~values.is_blank(*duration) & (F.coalesce(values.as_number(*duration), F.lit(math.inf)) == math.inf)
    return evaluated.where(is_unreadable).select(*map(quoted, source_columns(rows)))


def fill_durations(impressions: DataFrame, durations: DataFrame) -> DataFrame:
    """A duration in the log wins, since it describes the item as it was shown."""
    joined = impressions.join(durations.withColumnRenamed("duration_seconds", _LISTED_SECONDS), "item_id", "left")
    return joined.withColumn("duration_seconds", F.coalesce("duration_seconds", _LISTED_SECONDS)).drop(_LISTED_SECONDS)


def _evaluated(rows: DataFrame, items: Items, types: TextTypes) -> DataFrame:
    expressions = {_ITEM: items.columns.item_id, _DURATION: str(items.columns.duration_seconds)}
    return evaluate(rows.where(F.col(MALFORMED_LINE).isNull()), expressions, [_ITEM], types)
