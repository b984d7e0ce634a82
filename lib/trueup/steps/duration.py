"""The `duration` job."""

from pyspark.sql import DataFrame

from trueup.checks.ingest import clicks_check
from trueup.config import Config
from trueup.stats.summaries import duration_chart
from trueup.steps.context import Job
from trueup.steps.daily import daily_counts
from trueup.steps.fits import publish_fit
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.duration import buckets_frame, daily_watch_counts, fit_buckets


def skip_reason(config: Config) -> str | None:
    if "watch_seconds" not in config.mapped:
        return "`watch_seconds` is not mapped"
    return None if config.has_durations else "`duration_seconds` is not mapped"


def run(job: Job, window: Window) -> None:
    publish_fit(job, window, make(job, window))


def make(job: Job, window: Window) -> DataFrame:
    settings = job.run.config.duration
    counts = daily_counts(
        job, window, "daily_watch_counts", lambda rows: daily_watch_counts(rows, settings.max_plays), settings.max_plays
    )
    buckets = fit_buckets(counts, settings.buckets)
    clicks = sum(bucket.rows for bucket in buckets)
    enforce(job, "duration_buckets", [clicks_check(clicks)])
    unknown = sum(bucket.rows for bucket in buckets if bucket.duration_bucket == 0)
    job.record.details |= {
        "buckets": sum(bucket.duration_bucket > 0 for bucket in buckets),
        "clicks": clicks,
        "clicks_of_unknown_duration": unknown,
    }
    job.record.chart = duration_chart(buckets)
    return buckets_frame(job.run.spark, buckets)
