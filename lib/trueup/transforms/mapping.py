"""From a log's own columns to trueup's, with the reasons to reject each row."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.config import Logs
from trueup.errors import UsageError, did_you_mean
from trueup.frames import MALFORMED_LINE, SOURCE_FILE, quoted
from trueup.limits import EARLIEST_DAY, LATEST_DAY, MAX_POSITION, MAX_SECONDS
from trueup.transforms import values
from trueup.transforms.expressions import column_named, evaluate, given, source_columns
from trueup.transforms.text_types import TextTypes

REJECTED, REASONS, RAW = "_trueup_rejected", "_trueup_reasons", "_trueup_raw"
PARTITION_DAY = "_trueup_day"
POSITION_IS_ZERO = "position is 0"
IS_BOT = "the user is above max_daily_requests_per_user"
TEXT_FIELDS = ["request_id", "user_id", "item_id", "context", "segment", "ranker_version"]

_DAY, _WHERE, _ROW, _BOT = "logs.date_partition", "logs.where", "_trueup_row", "_trueup_bot"
_NUMBER_FIELDS = ["position", "original_position", "watch_seconds", "duration_seconds"]


def partition_day(rows: DataFrame, date_partition: str) -> DataFrame:
    """Adds `PARTITION_DAY`. A filter on it prunes the source's folders."""
    rows = evaluate(rows, {_DAY: date_partition}, [_DAY], TextTypes())
    return rows.withColumn(PARTITION_DAY, values.as_day(*given(rows, _DAY)))


def map_columns(
    rows: DataFrame, logs: Logs, timezone: str, types: TextTypes, bots: DataFrame | None = None
) -> DataFrame:
    """The columns of `impressions`, `REJECTED` and, on rejected rows, `REASONS`, `RAW` and `SOURCE_FILE`."""
    carried = [_carried(rows, name, types) for name in logs.carried]
    rows = rows.withColumn(_ROW, F.struct(*map(quoted, source_columns(rows))))
    rows = _impressions_only(rows, logs, types)
    logged = {name: given(rows, _setting(name)) for name in logs.columns.mapped}
    read = _read_fields(logged, timezone)
    day = F.col(PARTITION_DAY) if logs.date_partition else values.day_of(read["timestamp"], timezone)
    broken = _broken_rules(logged, read, has_day=day.isNotNull() if logs.date_partition else F.lit(True))
    if bots is not None:
        listed = bots.select(F.struct("event_date", "user_id").alias(_BOT))
        is_listed = (F.col(_BOT).event_date == day) & (F.col(_BOT).user_id == read["user_id"])
        rows, broken[IS_BOT] = rows.join(listed, is_listed, "left"), F.col(_BOT).isNotNull()
    is_rejected = F.col(REJECTED)
    # Joined as text, since `array_compact` would switch off code generation for every row.
    reasons = F.split(F.concat_ws("\n", *(F.when(test, reason) for reason, test in broken.items())), "\n")
    raw = F.coalesce(MALFORMED_LINE, F.to_json(_ROW, {"ignoreNullFields": "false"}))
    return rows.withColumn(REJECTED, _any(list(broken.values()))).select(
        day.alias("event_date"),
        *(column.alias(name) for name, column in _with_defaults(read, logged).items()),
        *carried,
        REJECTED,
        F.when(is_rejected, reasons).alias(REASONS),
        F.when(is_rejected, raw).alias(RAW),
        F.when(is_rejected, F.col(SOURCE_FILE)).alias(SOURCE_FILE),
    )


def _setting(field: str) -> str:
    return f"logs.columns.{field}"


def _impressions_only(rows: DataFrame, logs: Logs, types: TextTypes) -> DataFrame:
    expressions = {_setting(name): text for name, text in logs.columns.mapped.items()}
    if logs.where:
        expressions[_WHERE] = logs.where
    rows = evaluate(rows, expressions, [_setting(name) for name in TEXT_FIELDS], types)
    if not logs.where:
        return rows
    # A malformed line cannot say whether it is an impression, so it is counted.
    return rows.where(values.as_flag(*given(rows, _WHERE)) | F.col(MALFORMED_LINE).isNotNull())


def _carried(rows: DataFrame, name: str, types: TextTypes) -> Column:
    source_name = column_named(rows, name)
    if source_name is None:
        raise UsageError(
            f"logs.keep or logs.labels names `{name}`, which the logs lack. {did_you_mean(name, source_columns(rows))}"
        )
    value, kind = F.col(_ROW)[source_name], types.exact.get(source_name)
    if kind:
        value = F.lit(None) if kind == "void" else value.try_cast(kind)
    return value.alias(name)


def _read_fields(logged: Mapping[str, tuple[Column, T.DataType]], timezone: str) -> dict[str, Column]:
    def field(name: str) -> tuple[Column, T.DataType]:
        return logged.get(name, (F.lit(None), T.NullType()))

    return {
        "timestamp": values.as_timestamp(*logged["timestamp"], timezone),
        **{name: values.as_text(*field(name)) for name in TEXT_FIELDS},
        **{name: values.as_number(*field(name)) for name in _NUMBER_FIELDS},
        "randomized": values.as_flag(*field("randomized")),
        "clicked": values.as_flag(*logged["clicked"]) if "clicked" in logged else F.lit(True),
    }


def _with_defaults(read: Mapping[str, Column], logged: Mapping[str, object]) -> dict[str, Column]:
    return {
        **read,
        "segment": F.coalesce(read["segment"], F.lit("unknown" if "segment" in logged else "all")),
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
    if "watch_seconds" in logged:
        rules["watch_seconds is missing on a click"] = _is_true(read["clicked"]) & blank["watch_seconds"]
    return rules


def _is_whole_between(number: Column, low: int, high: int) -> Column:
    return number.between(low, high) & (F.rint(number) == number)


def _is_true(test: Column) -> Column:
    return test.eqNullSafe(True)


def _any(tests: list[Column]) -> Column:
    return tests[0] | _any(tests[1:]) if tests[1:] else tests[0]
