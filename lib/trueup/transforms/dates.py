"""Rewrites other spellings of dates and times as ISO text."""

from collections.abc import Mapping

from pyspark.sql import Column
from pyspark.sql import functions as F

from trueup.config import DateOrder
from trueup.errors import UsageError

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_WEEKDAY = r"^\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"(?:[ ,T:]+(?:at )?(\d.*?))?\s*$"
# Each has three groups for the date and one for the time.
_YEAR_FIRST = r"^\s*(\d{4})[-/.](\d\d?)[-/.](\d\d?)" + _TIME
_COMPACT = r"^\s*(\d{4})(\d\d)(\d\d)T(.*)"
_IN_DOUBT = r"^\s*(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)" + _TIME
_DAY_THEN_NAME = rf"(?i){_WEEKDAY}(\d\d?)[-/. ]+{_MONTH}[-/, ]+(\d{{4}}|\d\d){_TIME}"
_NAME_THEN_DAY = rf"(?i){_WEEKDAY}{_MONTH} (\d\d?)(?:st|nd|rd|th)?,? (\d{{4}}){_TIME}"
_TWELVE_HOURS = r"(?i)^(\d\d?)(\S*?)[\s\u202f]*([ap])\.?m\.?(.*)"
_PLAIN = r"^\s*([\d.eE+]*|\d{4}-\d\d-\d\d([ T][\d:.]+ ?(Z|UTC|[+-][\d:]+)?)?)\s*$"


def spelling_counts(text: Column) -> Column:
    """What `date_order` needs to know of a column."""
    is_other = ~text.rlike(_PLAIN)
    first, second, third = (F.when(is_other, F.regexp_extract(text, _IN_DOUBT, n)) for n in (1, 2, 3))
    day, month = first.try_cast("int"), second.try_cast("int")
    return F.struct(
        F.count_if(is_other).alias("other"),
        # With a short year, 26/03/04 could also start with it.
        F.count_if((day > 12) & (month <= 12) & (F.length(third) == 4)).alias("dmy"),
        F.count_if((month > 12) & (day <= 12)).alias("mdy"),
        F.count_if((day <= 12) & (month <= 12) & (day != month) | (day > 12) & (F.length(third) == 2)).alias(
            "doubtful"
        ),
    )


def date_order(counts: Mapping[str, int], given: DateOrder | None, section: str) -> DateOrder | None:
    """None where every value is ISO text or a number already."""
    if not counts["other"]:
        return None
    if given:
        return given
    advice = f"Set `{section}.date_order` to dmy (day first), mdy (month first) or ymd (a short year first)."
    if counts["dmy"] and counts["mdy"]:
        raise UsageError(f"Some dates in `{section}` start with the day, and some with the month. {advice}")
    if counts["doubtful"] and not counts["dmy"] and not counts["mdy"]:
        raise UsageError(f"The dates in `{section}` are like 03/04/2026, which could be in March or April. {advice}")
    return "mdy" if counts["mdy"] else "dmy"


def date_parts(text: Column, order: DateOrder) -> Column:
    """`year|month|day|time`, or null for text of no known spelling."""
    forms = {
        _YEAR_FIRST: "$1|$2|$3|$4",
        _IN_DOUBT: {"dmy": "$3|$2|$1|$4", "mdy": "$3|$1|$2|$4", "ymd": "$1|$2|$3|$4"}[order],
        _DAY_THEN_NAME: "$3|$2|$1|$4",
        _NAME_THEN_DAY: "$3|$1|$2|$4",
        _COMPACT: "$1|$2|$3|$4",
    }
    spelled = (F.when(text.rlike(form), F.regexp_replace(text, form, parts)) for form, parts in forms.items())
    return F.split(F.coalesce(*spelled), r"\|")


def iso_text(text: Column, parts: Column) -> Column:
    year, month, day, time = (F.get(parts, n) for n in range(4))
    year = F.when(F.length(year) == 2, F.concat(F.when(year >= "80", "19").otherwise("20"), year)).otherwise(year)
    month = F.coalesce(month.try_cast("int"), F.find_in_set(F.lower(month), F.lit(",".join(_MONTHS))))
    hour, rest, half, zone = (F.regexp_extract(time, _TWELVE_HOURS, n) for n in (1, 2, 3, 4))
    hours = hour.try_cast("int") % 12 + F.when(F.lower(half) == "p", 12).otherwise(0)
    time = F.when(half != "", F.concat(hours.cast("string"), rest, zone)).otherwise(
        F.regexp_replace(time, r"^(\d\d)(\d\d)(\d\d)", "$1:$2:$3")
    )
    day_text = F.concat_ws("-", year, month.cast("string"), day)
    return F.when(parts.isNull(), text).otherwise(F.concat_ws(" ", day_text, F.nullif(time, F.lit(""))))
