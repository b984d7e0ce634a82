"""Each fit in one call, straight from impressions. The pipeline takes the same steps, and stores the daily counts."""

from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.config import Duration, Frequency, Position, validated
from trueup.contracts import contract
from trueup.errors import Refusal, UsageError
from trueup.frames import small_frame
from trueup.limits import MAX_SEGMENTS
from trueup.stats.propensity.published import PUBLISHED_METHODS
from trueup.stats.propensity.segments import CurveFitter
from trueup.stats.propensity.table import estimated_rows
from trueup.transforms.duration import buckets_frame, daily_watch_counts, fit_buckets
from trueup.transforms.frequency import daily_item_counts, item_frequencies, positives_by_day
from trueup.transforms.interventions.across_days import position_pairs
from trueup.transforms.interventions.collect import count_across_days, summed
from trueup.transforms.interventions.daily import daily_position_counts

_FLAGS = ["clicked", "randomized"]
_EVIDENCE = ["randomized", "original_position", "context", "ranker_version"]
_OPTIONAL = ["position", "context", "ranker_version", "original_position", "watch_seconds", "duration_seconds"]


def fit_propensities(impressions: DataFrame, method: str = "auto") -> DataFrame:
    """A row for each segment and position. Raises `Refusal` where the rows cannot identify the curve."""
    if method in ("given", "none"):
        raise UsageError(f"`{method}` fits nothing. Pass your own curve to `with_propensities`, or leave it out.")
    settings = validated(Position, {"method": method})
    _require(impressions, ["position"])
    with ThreadPoolExecutor() as pool:
        counting = pool.submit(_rows_by_day, impressions)
        filled, rows_by_day = [name for name in _EVIDENCE if _is_filled(impressions, name)], counting.result()
    rows = estimated_rows(curve_fitter(impressions, rows_by_day, settings, filled).fit(), max(rows_by_day))
    return small_frame(impressions.sparkSession, rows, contract("propensities").schema(list(rows)))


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


def _require(impressions: DataFrame, needed: list[str]) -> None:
    if not {"event_date", "segment", *_FLAGS, *_OPTIONAL} <= set(impressions.columns):
        raise UsageError("A fit takes the `impressions` that `prepare` returns, or rows of trueup's tables.")
    if empty := next((name for name in ["clicked", *needed] if not _is_filled(impressions, name)), None):
        raise Refusal(f"No impression has `{empty}`, which this fit needs. Check the `columns` given to `prepare`.")


def _is_filled(impressions: DataFrame, name: str) -> bool:
    """Reads no further than the first row that has it."""
    return not impressions.where(name if name in _FLAGS else f"{name} IS NOT NULL").isEmpty()


def _rows_by_day(impressions: DataFrame) -> dict[date, int]:
    days = impressions.groupBy("segment", "event_date").count()
    segments = days.groupBy("segment").agg(F.collect_list(F.struct("event_date", "count"))).head(MAX_SEGMENTS + 1)
    if len(segments) > MAX_SEGMENTS:
        raise Refusal(f"There are over {MAX_SEGMENTS:,} segments. Map `segment` to something coarse.")
    return sum((Counter(dict(counts)) for _, counts in segments), Counter[date]())
