"""Finds repeated impressions without shuffling every row.

A list's rows sit together in a log, so they fold into one bitmask of positions before the shuffle. A bit set twice
marks suspects. Only those are compared on their real keys, so a hash collision costs time and never a row.
"""

from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from trueup.frames import SOURCE_FILE, quoted
from trueup.transforms.mapping import RAW, REASONS, REJECTED

SUSPECT = "_trueup_suspect"
_LIST, _SLOTS = "_trueup_list", "_trueup_slots"


def split_rows(
    rows: DataFrame, repeated: DataFrame, cache: Callable[[DataFrame], DataFrame] = lambda few: few
) -> tuple[DataFrame, DataFrame, DataFrame]:
    """Mapped rows as impressions, possible duplicates and rejected rows. `cache` gets the last two, being few."""
    helpers, is_rejected, is_suspect = [REJECTED, REASONS, RAW, SOURCE_FILE, SUSPECT], F.col(REJECTED), F.col(SUSPECT)
    marked = mark_suspects(rows, repeated)
    set_aside = cache(marked.where(is_rejected | is_suspect))
    suspects = set_aside.where(~is_rejected).drop(*helpers)
    impressions = marked.where(~is_rejected & ~is_suspect).drop(*helpers).unionByName(most_engaged(suspects))
    return impressions, suspects, set_aside.where(is_rejected)


def repeated_slots(rows: DataFrame) -> DataFrame:
    """For each list that fills a slot twice, a bitmask that covers those slots."""
    slots = rows.select(_list_hash().alias(_LIST), _slot_bit().alias("bit"))
    lists = slots.groupBy(_LIST).agg(
        F.count("*").alias("rows"), F.bit_or("bit").alias("filled"), F.bit_xor("bit").alias("odd")
    )
    surplus, even = F.col("rows") - F.bit_count("filled"), F.col("filled").bitwiseXOR(F.col("odd"))
    # Where slots filled exactly twice explain the whole surplus, the list's other slots are clear.
    suspects = F.when(F.bit_count(even) == surplus, even).otherwise(F.col("filled"))
    return lists.where(surplus > 0).select(_LIST, suspects.alias(_SLOTS))


def mark_suspects(rows: DataFrame, repeated: DataFrame) -> DataFrame:
    is_suspect = F.coalesce(F.col(_SLOTS), F.lit(0)).bitwiseAND(_slot_bit()) != 0
    joined = rows.withColumn(_LIST, _list_hash()).join(repeated, _LIST, "left")
    return joined.withColumn(SUSPECT, is_suspect).drop(_LIST, _SLOTS)


def most_engaged(suspects: DataFrame) -> DataFrame:
    """One row of each impression: clicked, then watched longest, then by a hash of the row."""
    preference = [F.desc("clicked"), F.desc_nulls_last("watch_seconds"), row_hash(suspects, suspects.columns)]
    rank = F.row_number().over(Window.partitionBy(impression_key()).orderBy(*preference))
    return suspects.withColumn("_trueup_rank", rank).where("_trueup_rank = 1").drop("_trueup_rank")


def impression_key() -> Column:
    lacks_request = F.col("request_id").isNull()
    stand_ins = [F.when(lacks_request, F.col(name)).alias(name) for name in ("user_id", "timestamp")]
    return F.struct("event_date", "request_id", "item_id", "position", *stand_ins)


def row_hash(rows: DataFrame, names: Sequence[str]) -> Column:
    kinds = dict(rows.dtypes)
    # Spark cannot hash a map.
    columns = [F.to_json(quoted(name)) if "map<" in kinds[name] else F.col(quoted(name)) for name in names]
    # It skips nulls, so that a value could move between columns unseen. Naming only the gaps costs least.
    gaps = F.xxhash64(*(F.when(column.isNull(), place) for place, column in enumerate(columns)))
    return F.xxhash64(gaps, *columns)


def _list_hash() -> Column:
    """Null for a row with neither id. With no position, each item is a list of its own."""
    block = [F.shiftright("position", 6), F.when(F.col("position").isNull(), F.col("item_id"))]
    return F.when(F.col("request_id").isNotNull(), F.xxhash64("event_date", "request_id", *block)).when(
        F.col("user_id").isNotNull(), F.xxhash64("event_date", "user_id", "timestamp", *block)
    )


def _slot_bit() -> Column:
    return F.expr("shiftleft(1L, coalesce(position, 0) & 63)")
