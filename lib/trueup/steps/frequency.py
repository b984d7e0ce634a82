"""The `frequency` job."""

from trueup.checks.ingest import clicks_check
from trueup.steps.context import Job
from trueup.steps.daily import daily_counts
from trueup.steps.fits import publish_fit
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.frequency import daily_item_counts, item_frequencies, positives_by_day


def run(job: Job, window: Window) -> None:
    counts = daily_counts(job, window, "daily_item_counts", daily_item_counts)
    positives = positives_by_day(counts)
    enforce(job, "item_frequencies", [clicks_check(sum(positives.values()))])
    frequencies = job.run.cache(item_frequencies(counts, positives, job.run.config.frequency.half_life_days))
    publish_fit(job, window, frequencies)
    job.record.details |= {"items": job.record.rows_written, "positives": sum(positives.values())}
