"""Each fit in one call, straight from impressions. The pipeline takes the same steps, and stores the daily counts."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from trueup.config import Duration, Frequency, Position, validated
from trueup.errors import Refusal, UsageError
from trueup.limits import MAX_SEGMENTS
from trueup.stats.propensity.published import PUBLISHED_METHODS
from trueup.stats.propensity.segments import CurveFitter
from trueup.stats.propensity.table import estimated_rows
from trueup.transforms.duration import buckets_frame, daily_watch_counts, fit_buckets
from trueup.transforms.frequency import daily_item_counts, item_frequencies, positives_by_day
from trueup.transforms.interventions.across_days import position_pairs
from trueup.transforms.interventions.collect import count_across_days, summed
from trueup.transforms.interventions.daily import daily_position_counts
from trueup.transforms.propensity import propensities_frame

_FLAGS = ["clicked", "randomized"]
_NUMBERS = ["position", "original_position", "watch_seconds", "duration_seconds"]
_TEXTS = ["context", "ranker_version"]


def fit_propensities(impressions: DataFrame, method: str = "auto") -> DataFrame:
    """A row for each segment and position. Raises `Refusal` where the rows cannot identify the curve."""
    if method in ("given", "none"):
        raise UsageError(f"`{method}` fits nothing. Pass your own curve to `with_propensities`, or leave it out.")
    settings = validated(Position, {"method": method})
    counts, rows_by_day = _counts_by_segment_and_day(impressions), Counter[date]()
    for each in counts:
        rows_by_day[each.event_date] += each.rows
    filled = _filled(counts, ["position"])
    # Counting text costs far more than finding its first value.
    filled |= {name for name in _TEXTS if not impressions.where(f"{name} IS NOT NULL").isEmpty()}
    rows = estimated_rows(curve_fitter(impressions, rows_by_day, settings, filled).fit(), max(rows_by_day))
    return propensities_frame(impressions.sparkSession, rows)


def curve_fitter(
    impressions: DataFrame, rows_by_day: dict[date, int], settings: Position, mapped: Collection[str]
) -> CurveFitter:
    counts = daily_position_counts(impressions, rows_by_day, "randomized" in mapped, "original_position" in mapped)
    if settings.method in PUBLISHED_METHODS:
        counts = counts.unionByName(position_pairs(impressions), allowMissingColumns=True)
    return CurveFitter(summed(counts), settings, mapped, lambda: count_across_days(impressions, lambda _: None), None)


def fit_duration_buckets(impressions: DataFrame, buckets: int = 30, max_plays: float = 3.0) -> DataFrame:
    settings = validated(Duration, {"buckets": buckets, "max_plays": max_plays})
    _require(impressions, ["watch_seconds", "duration_seconds"])
    fitted = fit_buckets(daily_watch_counts(impressions, settings.max_plays), settings.buckets)
    return buckets_frame(impressions.sparkSession, fitted)


def fit_item_frequencies(impressions: DataFrame, half_life_days: float | None = None) -> DataFrame:
    settings = validated(Frequency, {"half_life_days": half_life_days})
    _require(impressions, [])
    counts = daily_item_counts(impressions)
    return item_frequencies(counts, positives_by_day(counts), settings.half_life_days)


def _counts(impressions: DataFrame) -> list[Column]:
    """For each number and flag, the rows that have it."""
    if not {"event_date", "segment", *_FLAGS, *_NUMBERS, *_TEXTS} <= set(impressions.columns):
        raise UsageError("A fit takes the `impressions` that `prepare` returns, or rows of trueup's tables.")
    return [*(F.count(name).alias(name) for name in _NUMBERS), *(F.count_if(name).alias(name) for name in _FLAGS)]


def _filled(counts: Sequence[Row], needed: list[str]) -> set[str]:
    filled = {name for name in [*_NUMBERS, *_FLAGS] if any(each[name] for each in counts)}
    if empty := next((name for name in ["clicked", *needed] if name not in filled), None):
        raise Refusal(f"No impression has `{empty}`, which this fit needs. Check the `columns` given to `prepare`.")
    return filled


def _require(impressions: DataFrame, needed: list[str]) -> None:
    _filled(impressions.agg(*_counts(impressions)).collect(), needed)


def _counts_by_segment_and_day(impressions: DataFrame) -> list[Row]:
    counts = _counts(impressions)
    days = impressions.groupBy("segment", "event_date").agg(F.count("*").alias("rows"), *counts)
    segments = days.groupBy("segment").agg(F.collect_list(F.struct("*"))).head(MAX_SEGMENTS + 1)
    if len(segments) > MAX_SEGMENTS:
        raise Refusal(f"There are over {MAX_SEGMENTS:,} segments. Map `segment` to something coarse.")
    return [day for _, own in segments for day in own]
