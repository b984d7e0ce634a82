"""Counts kept for each day, so that a run reads the rows of its new days only."""

from collections.abc import Callable

from pyspark.sql import DataFrame

from trueup.days import DayRange
from trueup.frames import on_days, per_day, union
from trueup.steps.context import Job
from trueup.steps.day_index import DayIndex
from trueup.steps.publish import approve, measure_table
from trueup.steps.window import Window


def daily_counts(
    job: Job, window: Window, table: str, count: Callable[[DataFrame], DataFrame], settings: object = None
) -> DataFrame:
    """The window's rows of `table`, after counting the days that it lacks or that have changed."""
    expected, stored = window.source_hashes(settings), job.run.warehouse.read(table)
    index = DayIndex.read(stored, ["source_hash"], DayRange(min(expected), max(expected)))
    current = {day for day, (source_hash, _) in index.by_day.items() if source_hash == expected.get(day)}
    parts = [stored.rows.where(on_days(current))] if stored and current else []
    if stale := expected.keys() - current:
        fresh = job.run.cache(count(window.rows(stale)).withColumn("source_hash", per_day(expected, "bigint")))
        figures = measure_table(table, fresh, on_days(stale), by_day=True)
        written = {day: (expected[day], each["rows"]) for day, each in figures.by_day.items() if day}
        approved = approve(job, table, fresh.hint("rebalance", "event_date"), on_days(stale), figures)
        approved.commit(index.note(stale, written))
        parts.append(fresh)
    job.record.details["days_counted"] = len(stale)
    return union(parts)
