"""Counts kept for each day, so that a run reads the rows of its new days only."""

from collections.abc import Callable
from datetime import date

from pyspark.sql import DataFrame

from trueup.frames import on_days, per_day, union
from trueup.steps.context import Job
from trueup.steps.publish import publish
from trueup.steps.window import Window


def daily_counts(
    job: Job, window: Window, table: str, count: Callable[[DataFrame], DataFrame], settings: object = None
) -> DataFrame:
    """The window's rows of `table`, after counting the days that it lacks or that have changed."""
    expected = window.source_hashes(settings)
    stored = job.run.warehouse.read(table)
    current = _current_days(stored.rows, expected) if stored else set()
    parts = [stored.rows.where(on_days(current))] if stored and current else []
    if stale := expected.keys() - current:
        fresh = job.run.cache(count(window.rows(stale)).withColumn("source_hash", per_day(expected, "bigint")))
        publish(job, table, fresh.hint("rebalance", "event_date"), on_days(stale))
        parts.append(fresh)
    job.record.details["days_counted"] = len(stale)
    return union(parts)


def _current_days(stored: DataFrame, expected: dict[date, int]) -> set[date]:
    stamps = stored.where(on_days(expected)).select("event_date", "source_hash").distinct().collect()
    return {day for day, source_hash in stamps if source_hash == expected[day]}
