"""Reads a logged value as text, a number, a flag, a time or a day. What cannot be read becomes null."""

from datetime import timedelta

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.limits import EARLIEST_DAY, LATEST_DAY

BLANK_SPELLINGS = ["", "NA", "N/A", "n/a", "None", "null", "NULL", "NaN", "nan"]

# Spark would also read `2026` as a year and `12:30` as today.
_STARTS_WITH_ISO_DAY = r"^\s*\d{4}-\d\d?-\d\d?"
_IS_ISO_DAY = _STARTS_WITH_ISO_DAY + r"\s*$"
# Epoch numbers below each bound are in this many microseconds. Above the last they are nanoseconds.
_EPOCH_UNITS = [(10**11, 1_000_000), (10**14, 1_000), (10**17, 1)]


def is_blank(value: Column, kind: T.DataType) -> Column:
    if isinstance(kind, T.StringType):
        return value.isNull() | F.trim(value).isin(BLANK_SPELLINGS)
    return value.isNull() | F.isnan(value) if isinstance(kind, T.FloatType | T.DoubleType) else value.isNull()


def as_text(value: Column, kind: T.DataType) -> Column:
    if isinstance(kind, T.StringType):
        # pandas writes a day's whole-number ids as 7.0 once one of them is missing.
        from_float = value.endswith(".0") & value.rlike(r"^-?(0|[1-9]\d*)\.0$")
        return F.when(from_float, F.substring_index(value, ".", 1)).when(F.trim(value) != "", value)
    if isinstance(kind, T.FractionalType):
        # pandas turns an integer column with a gap into floats, and 7.0 must stay the id "7".
        whole = F.when(value % 1 == 0, value.try_cast("decimal(38,0)").cast("string"))
        return F.when(~F.isnan(value), F.coalesce(whole, value.cast("string")))
    if isinstance(kind, T.BinaryType):
        return as_text(F.coalesce(F.try_validate_utf8(value.cast("string")), F.hex(value)), T.StringType())
    return value.cast("string")


def has_lost_digits(value: Column, kind: T.DataType) -> Column | None:
    """Whether a long id went through a float or a spreadsheet, which merges it with its neighbours."""
    if isinstance(kind, T.StringType):
        return value.contains("+") & value.rlike(r"^\d[.,]\d+[eE]\+\d\d$")
    if isinstance(kind, T.FloatType | T.DoubleType):
        return ~F.isnan(value) & (F.abs(value) > 2.0 ** (53 if isinstance(kind, T.DoubleType) else 24))
    return None


def as_number(value: Column, kind: T.DataType) -> Column:
    is_readable = isinstance(kind, T.NumericType | T.StringType | T.BooleanType | T.DayTimeIntervalType)
    if isinstance(kind, T.DayTimeIntervalType):
        value = value.cast("interval second").cast("decimal(20,6)")
    nothing = F.lit(None).cast("double")
    if isinstance(kind, T.IntegralType):
        return value.cast("double")
    return F.nanvl(value.try_cast("double"), nothing) if is_readable else nothing


def as_flag(value: Column, kind: T.DataType) -> Column:
    """True, yes and any count above zero are true."""
    if isinstance(kind, T.BooleanType):
        return value
    number = as_number(value, kind)
    from_count = F.when((number >= 0) & (number % 1 == 0), number > 0)
    return F.coalesce(value.try_cast("boolean"), from_count) if isinstance(kind, T.StringType) else from_count


def as_timestamp(value: Column, kind: T.DataType, timezone: str) -> Column:
    """A time with no zone is UTC. A bare day is that day's midnight in `timezone`, so that it stays that day."""
    if isinstance(kind, T.TimestampType | T.TimestampNTZType):
        instant = value.cast("timestamp")
    elif isinstance(kind, T.DateType):
        instant = _midnight(value, timezone)
    elif isinstance(kind, T.NumericType):
        instant = _from_number(value, kind, timezone)
    elif isinstance(kind, T.StringType):
        instant = (
            F.when(~value.rlike(_STARTS_WITH_ISO_DAY), _from_number(value, kind, timezone))
            .when(value.rlike(_IS_ISO_DAY), _midnight(value.try_cast("date"), timezone))
            .otherwise(value.try_cast("timestamp"))
        )
    else:
        instant = F.lit(None).cast("timestamp")
    return instant


def is_plausible(time: Column) -> Column:
    return (time >= F.lit(EARLIEST_DAY)) & (time < F.lit(LATEST_DAY + timedelta(1)))


def as_day(value: Column, kind: T.DataType) -> Column:
    """A number other than 20260302 is no day: an hourly 2026030210 would pass for epoch seconds."""
    if isinstance(kind, T.DateType):
        return value
    day = day_of(as_timestamp(value, kind, "UTC"), "UTC")
    return F.when(~value.cast("string").rlike(r"^\s*\d{9}"), day)


def day_of(instant: Column, timezone: str) -> Column:
    local = instant if timezone == "UTC" else F.from_utc_timestamp(instant, timezone)
    return F.when(is_plausible(instant), local.cast("date"))


def _midnight(day: Column, timezone: str) -> Column:
    return F.to_utc_timestamp(day.cast("timestamp"), timezone)


def _from_number(value: Column, kind: T.DataType, timezone: str) -> Column:
    # Whole numbers stay whole, since a double cannot hold nanoseconds.
    whole, fraction = value.try_cast("bigint"), value.try_cast("double")
    from_whole, from_fraction = _epoch_micros(whole), F.rint(_epoch_micros(fraction)).try_cast("bigint")
    if isinstance(kind, T.FractionalType):
        micros = from_fraction
    else:
        micros = from_whole if isinstance(kind, T.IntegralType) else F.coalesce(from_whole, from_fraction)
    compact_day = F.try_to_timestamp(whole.cast("string"), F.lit("yyyyMMdd"))
    is_compact_day = whole.between(10_000_000, 99_999_999)
    return F.when(is_compact_day, _midnight(compact_day, timezone)).otherwise(F.timestamp_micros(micros))


def _epoch_micros(number: Column) -> Column:
    micros = F.when(number < 0, F.lit(None))
    for bound, unit in _EPOCH_UNITS:
        micros = micros.when(number < bound, number * F.lit(unit).cast("bigint"))
    return micros.otherwise(F.call_function("div", number.try_cast("bigint"), F.lit(1000)))
