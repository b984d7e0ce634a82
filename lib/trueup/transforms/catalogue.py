"""Durations from the item catalogue."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.config import Items
from trueup.frames import MALFORMED_LINE
from trueup.limits import MAX_SECONDS
from trueup.transforms import values
from trueup.transforms.expressions import evaluate, given
from trueup.transforms.text_types import TextTypes

_ITEM, _DURATION = "items.columns.item_id", "items.columns.duration_seconds"
_LISTED_SECONDS = "_trueup_listed_seconds"


def item_durations(rows: DataFrame, items: Items, types: TextTypes) -> DataFrame:
    """One row an item, so that the join adds no rows. An item listed with two durations has a null one."""
    expressions = {_ITEM: items.columns.item_id, _DURATION: str(items.columns.duration_seconds)}
    rows = evaluate(rows.where(F.col(MALFORMED_LINE).isNull()), expressions, [_ITEM], types)
    item_id, seconds = values.as_text(*given(rows, _ITEM)), values.as_number(*given(rows, _DURATION))
    usable = rows.where(item_id.isNotNull() & (seconds > 0) & (seconds <= MAX_SECONDS))
    agreed = F.when(F.min(seconds) == F.max(seconds), F.min(seconds))
    return usable.groupBy(item_id.alias("item_id")).agg(agreed.alias("duration_seconds"))


def fill_durations(impressions: DataFrame, durations: DataFrame) -> DataFrame:
    """A duration in the log wins, since it describes the item as it was shown."""
    joined = impressions.join(durations.withColumnRenamed("duration_seconds", _LISTED_SECONDS), "item_id", "left")
    return joined.withColumn("duration_seconds", F.coalesce("duration_seconds", _LISTED_SECONDS)).drop(_LISTED_SECONDS)
