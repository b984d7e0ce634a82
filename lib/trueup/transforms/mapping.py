"""From a log's own columns to trueup's, with the reasons to reject each row."""

from collections.abc import Mapping

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.config import Events, Logs
from trueup.errors import UsageError, did_you_mean
from trueup.frames import MALFORMED_LINE, SOURCE_FILE, quoted, with_columns
from trueup.limits import EARLIEST_DAY, LATEST_DAY, MAX_POSITION, MAX_SECONDS
from trueup.transforms import values
from trueup.transforms.dates import date_order, spelling_counts
from trueup.transforms.expressions import column_named, evaluate, given, source_columns, with_iso_dates
from trueup.transforms.lists import UNEVEN_LISTS
from trueup.transforms.text_types import TextTypes

REJECTED, REASONS, RAW = "_trueup_rejected", "_trueup_reasons", "_trueup_raw"
PARTITION_DAY = "_trueup_day"
WHOLE_LOG_SEGMENT = "all"
POSITION_IS_ZERO = "position is 0"
IS_BOT = "the user is above max_daily_requests_per_user"
TEXT_FIELDS = ["request_id", "user_id", "item_id", "context", "segment", "ranker_version"]

_BOT, _FAULTS = "_trueup_bot", "_trueup_faults"
_NUMBER_FIELDS = ["position", "original_position", "watch_seconds", "duration_seconds"]
_ID_FIELDS = ["request_id", "user_id", "item_id"]


def number_expressions(source: Events) -> list[str]:
    return [text for name, text in source.columns.mapped.items() if name not in [*TEXT_FIELDS, "timestamp"]]


def partition_day(rows: DataFrame, source: Events, section: str, is_respelled: bool = False) -> DataFrame:
    """Adds `PARTITION_DAY`. A filter on it prunes the source's folders. Respelling costs a pass over text days."""
    setting = f"{section}.date_partition"
    rows = evaluate(rows, {setting: str(source.date_partition)}, [setting], TextTypes())
    day, kind = given(rows, setting)
    if is_respelled and isinstance(kind, T.StringType):
        counts = rows.agg(spelling_counts(day)).head(1)[0][0]
        if order := date_order(counts, source.date_order, section):
            rows = with_iso_dates(rows, setting, order)
    return rows.withColumn(PARTITION_DAY, values.as_day(day, kind))


def map_columns(
    rows: DataFrame, source: Events, section: str, timezone: str, types: TextTypes, bots: DataFrame | None = None
) -> DataFrame:
    """The columns of `impressions`, `REJECTED` and, on rejected rows, `REASONS`, `RAW` and `SOURCE_FILE`."""
    is_log = isinstance(source, Logs)
    # `evaluate` gives these columns a type, and their text is still needed.
    copies = {name: f"_trueup_text_{number}" for number, name in enumerate(types.for_arithmetic)}
    originals = {name: F.col(quoted(copies.get(name, name))) for name in source_columns(rows)}
    carried = [_carried(rows, originals, name, types) for name in source.carried] if isinstance(source, Logs) else []
    rows = _evaluated(
        with_columns(rows, {copies[name]: F.col(quoted(name)) for name in copies}), source, section, types
    )
    logged = {name: given(rows, f"{section}.columns.{name}") for name in source.columns.mapped}
    read = _read_fields(logged, timezone, is_played=is_log)
    day = F.col(PARTITION_DAY) if source.date_partition else values.day_of(read["timestamp"], timezone)
    broken = _broken_rules(logged, read, has_day=day.isNotNull() if source.date_partition else F.lit(True))
    if is_log and "watch_seconds" in logged:
        is_blank = values.is_blank(*logged["watch_seconds"])
        broken["watch_seconds is missing on a click"] = _is_true(read["clicked"]) & is_blank
    if UNEVEN_LISTS in rows.columns:
        broken["the lists of `explode` differ in length"] = F.col(UNEVEN_LISTS)
    if bots is not None:
        listed = bots.select(F.struct("event_date", "user_id").alias(_BOT))
        is_listed = (F.col(_BOT).event_date == day) & (F.col(_BOT).user_id == read["user_id"])
        rows, broken[IS_BOT] = rows.join(listed, is_listed, "left"), F.col(_BOT).isNotNull()
    # One bit a rule, so that the generated code holds each test once.
    bits = {reason: 1 << number for number, reason in enumerate(broken)}
    faults = sum((F.when(test, bits[reason]).otherwise(0) for reason, test in broken.items()), F.lit(0))
    is_rejected, named = F.col(_FAULTS) != 0, (F.when(F.col(_FAULTS).bitwiseAND(bits[r]) != 0, r) for r in bits)
    # Joined as text, since `array_compact` would switch off code generation for every row.
    reasons = F.split(F.concat_ws("\n", *named), "\n")
    row = F.struct(*(column.alias(name) for name, column in originals.items()))
    raw = F.coalesce(MALFORMED_LINE, F.to_json(row, {"ignoreNullFields": "false"}))
    return rows.withColumn(_FAULTS, faults).select(
        day.alias("event_date"),
        *(column.alias(name) for name, column in _with_defaults(read, logged).items()),
        *carried,
        is_rejected.alias(REJECTED),
        F.when(is_rejected, reasons).alias(REASONS),
        F.when(is_rejected, raw).alias(RAW),
        F.when(is_rejected, F.col(SOURCE_FILE)).alias(SOURCE_FILE),
    )


def _evaluated(rows: DataFrame, source: Events, section: str, types: TextTypes) -> DataFrame:
    """The rows that pass `where`, with each mapped expression's value."""
    expressions, where = (
        {f"{section}.columns.{n}": text for n, text in source.columns.mapped.items()},
        f"{section}.where",
    )
    if source.where:
        expressions[where] = source.where
    rows = evaluate(rows, expressions, [f"{section}.columns.{name}" for name in TEXT_FIELDS], types)
    if source.where:
        # A malformed line cannot say whether it is an impression, so it is counted.
        rows = rows.where(values.as_flag(*given(rows, where)) | F.col(MALFORMED_LINE).isNotNull())
    return with_iso_dates(rows, f"{section}.columns.timestamp", types.date_order) if types.date_order else rows


def _carried(rows: DataFrame, originals: Mapping[str, Column], name: str, types: TextTypes) -> Column:
    source_name = column_named(rows, name)
    if source_name is None:
        return _nested(rows, name).alias(name)
    value, kind = originals[source_name], types.exact.get(source_name)
    if kind:
        value = F.lit(None) if kind == "void" else value.try_cast(kind)
    return value.alias(name)


def _nested(rows: DataFrame, name: str) -> Column:
    try:
        field = F.col(".".join(map(quoted, name.split("."))))
        _ = rows.select(field).schema
    except AnalysisException as error:
        advice = did_you_mean(name, source_columns(rows))
        raise UsageError(f"logs.keep or logs.labels names `{name}`, which the logs lack. {advice}") from error
    return field


def _read_fields(logged: Mapping[str, tuple[Column, T.DataType]], timezone: str, is_played: bool) -> dict[str, Column]:
    def field(name: str) -> tuple[Column, T.DataType]:
        return logged.get(name, (F.lit(None), T.NullType()))

    return {
        "timestamp": values.as_timestamp(*logged["timestamp"], timezone),
        **{name: values.as_text(*field(name)) for name in TEXT_FIELDS},
        **{name: values.as_number(*field(name)) for name in _NUMBER_FIELDS},
        "randomized": values.as_flag(*field("randomized")),
        "clicked": values.as_flag(*logged["clicked"]) if "clicked" in logged else F.lit(is_played),
    }


def _with_defaults(read: Mapping[str, Column], logged: Mapping[str, object]) -> dict[str, Column]:
    return {
        **read,
        "segment": F.coalesce(read["segment"], F.lit("unknown" if "segment" in logged else WHOLE_LOG_SEGMENT)),
        **{name: read[name].try_cast("int") for name in ("position", "original_position")},
        "randomized": F.coalesce(read["randomized"], F.lit(False)),
        "duration_seconds": F.when(read["duration_seconds"] > 0, read["duration_seconds"]),
    }


def _broken_rules(
    logged: Mapping[str, tuple[Column, T.DataType]], read: Mapping[str, Column], has_day: Column
) -> dict[str, Column]:
    position, seconds = read["position"], f"a number from 0 to {MAX_SECONDS}"
    slot = f"a whole number from 1 to {MAX_POSITION}"
    readable = {
        "timestamp": (f"a time from {EARLIEST_DAY.year} to {LATEST_DAY.year}", values.is_plausible(read["timestamp"])),
        "position": (slot, _is_whole_between(position, 0, MAX_POSITION)),
        "original_position": (slot, _is_whole_between(read["original_position"], 1, MAX_POSITION)),
        "randomized": ("true or false", read["randomized"].isNotNull()),
        "clicked": ("true or false", read["clicked"].isNotNull()),
        "watch_seconds": (seconds, read["watch_seconds"].between(0, MAX_SECONDS)),
        "duration_seconds": (seconds, read["duration_seconds"].between(0, MAX_SECONDS)),
    }
    blank = {name: values.is_blank(*logged[name]) for name in readable if name in logged}
    rules = {
        "the line is malformed": F.col(MALFORMED_LINE).isNotNull(),
        "date_partition is not a day": ~has_day,
        "item_id is missing": read["item_id"].isNull(),
        **{f"{name} is missing": blank[name] for name in ("timestamp", "position", "clicked") if name in logged},
        **{f"{name} is not {readable[name][0]}": ~blank[name] & ~_is_true(readable[name][1]) for name in blank},
        POSITION_IS_ZERO: _is_true(position == 0),
    }
    for name in (name for name in _ID_FIELDS if name in logged):
        if (is_rounded := values.has_lost_digits(*logged[name])) is not None:
            rules[f"{name} has lost digits, as a float"] = _is_true(is_rounded)
    return rules


def _is_whole_between(number: Column, low: int, high: int) -> Column:
    return number.between(low, high) & (F.rint(number) == number)


def _is_true(test: Column) -> Column:
    return test.eqNullSafe(True)
