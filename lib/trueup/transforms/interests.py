"""Items' genres, and each user's mix of them."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.config import Items
from trueup.errors import UsageError
from trueup.frames import MALFORMED_LINE
from trueup.transforms import values
from trueup.transforms.expressions import evaluate, given
from trueup.transforms.text_types import TextTypes

_ITEM, _GENRES = "items.columns.item_id", "items.columns.genres"
_UNITS_PER_SECOND = 1_000_000


def item_genres(rows: DataFrame, items: Items) -> DataFrame:
    """`item_id` and its distinct `genres`, for items with any. An item listed twice has the genres of both rows."""
    expressions = {_ITEM: items.columns.item_id, _GENRES: str(items.columns.genres)}
    rows = evaluate(rows.where(F.col(MALFORMED_LINE).isNull()), expressions, expressions, TextTypes())
    tags, kind = given(rows, _GENRES)
    if isinstance(kind, T.StringType) and (listed := rows.where(tags.rlike(r"[|,;\[]")).select(tags).head(1)):
        raise UsageError(
            f"{_GENRES} gives text such as `{listed[0][0][:80]}`, which looks like several genres. "
            f"Write split({items.columns.genres}, '[|,;]') or, if it is one, array({items.columns.genres})."
        )
    tags, kind = (tags, kind.elementType) if isinstance(kind, T.ArrayType) else (F.array(tags), kind)
    pairs = rows.select(values.as_text(*given(rows, _ITEM)).alias("item_id"), F.explode(tags).alias("genre"))
    tagged = pairs.where(F.col("item_id").isNotNull() & ~values.is_blank(F.col("genre"), kind))
    genre = values.as_text(F.trim("genre") if isinstance(kind, T.StringType) else F.col("genre"), kind)
    return tagged.groupBy("item_id").agg(F.sort_array(F.collect_set(genre)).alias("genres"))


def user_interests(rows: DataFrame, genres: DataFrame) -> DataFrame:
    """`rows` has `gain`, which an item's genres share equally. An untagged item says nothing of interests."""
    tagged = rows.where("clicked AND gain > 0 AND user_id IS NOT NULL").join(genres, "item_id")
    # Whole units add up to the same in any order.
    units = F.ceil(F.col("gain") / F.size("genres") * _UNITS_PER_SECOND)
    parts = tagged.select("user_id", F.explode("genres").alias("genre"), units.alias("units"))
    totals = parts.groupBy("user_id", "genre").agg(F.sum("units").alias("units"))
    share = F.col("units") / F.sum("units").over(Window.partitionBy("user_id"))
    return totals.select("user_id", "genre", share.alias("share"))
