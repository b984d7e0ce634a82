"""The `frequency` job."""

from collections.abc import Mapping
from datetime import date

from pyspark.sql import DataFrame

from trueup.checks.figures import Check
from trueup.checks.ingest import clicks_check
from trueup.stats.frequency import decayed_total, effective_positives
from trueup.steps.context import Job
from trueup.steps.daily import daily_counts
from trueup.steps.fits import publish_fit
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.frequency import daily_item_counts, item_frequencies, positives_by_day
from trueup.transforms.summaries import item_chart

_ENOUGH_POSITIVES, _ENOUGH_SHARE = 100, 0.02


def run(job: Job, window: Window) -> None:
    frequencies = make(job, window)
    publish_fit(job, window, frequencies)
    job.record.details["items"] = job.record.rows_written
    job.record.chart = item_chart(frequencies)


def make(job: Job, window: Window) -> DataFrame:
    max_plays = job.run.config.duration.max_plays
    counts = daily_counts(job, window, "daily_item_counts", lambda rows: daily_item_counts(rows, max_plays), max_plays)
    positives = positives_by_day(counts)
    enforce(job, "item_frequencies", [clicks_check(sum(positives.values()))])
    if half_life_days := job.run.config.frequency.half_life_days:
        enforce(job, "item_frequencies", [_decay_check(positives, half_life_days)])
    unseen = 0.5 / decayed_total(positives, half_life_days)
    job.record.details |= {"positives": sum(positives.values()), "unseen_item_probability": unseen}
    return job.run.cache(item_frequencies(counts, positives, half_life_days))


def _decay_check(positives: Mapping[date, int], half_life_days: float) -> Check:
    """One row with a wrong clock would otherwise outweigh the whole log."""
    last_day = max(day for day, count in positives.items() if count)
    advice = f"The last clicks, on {last_day}, outweigh the rest. If that day is a stray, end the range with --to."
    least = min(_ENOUGH_POSITIVES, sum(positives.values()) * _ENOUGH_SHARE)
    return Check("clicks left by decay", effective_positives(positives, half_life_days), least, None, advice, True)
