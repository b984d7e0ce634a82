"""Opens the logs, their outcomes and the catalogue in trueup's columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.frames import as_lookup
from trueup.steps.context import Job
from trueup.steps.opening import DayFilter, open_events, widened
from trueup.steps.outcomes import Stream, open_streams
from trueup.transforms.bots import find_bots
from trueup.transforms.carried import conform_carried
from trueup.transforms.mapping import map_columns


@dataclass(frozen=True)
class LogRows:
    """`rows` may hold other days too, whose impressions compete for the events in `streams`."""

    rows: DataFrame
    rows_by_day: dict[date | None, int]
    count_whole_log: Callable[[], int]
    streams: list[Stream]
    is_partial: bool

    @property
    def days(self) -> set[date]:
        return {day for day in self.rows_by_day if day}


def open_logs(
    job: Job, is_wanted: DayFilter, published_types: Mapping[str, str], sample_rows: int | None = None
) -> LogRows:
    """The rows of the wanted days, and those with no day."""
    config, logs, day = job.run.config, job.run.config.logs, F.col("event_date")
    reach = max((stream.reach_days for stream in config.outcomes), default=0)
    source = open_events(job, logs, "logs", widened(is_wanted, reach), published_types, sample_rows)

    def mapped(rows: DataFrame, bots: DataFrame | None = None) -> DataFrame:
        return map_columns(rows, logs, "logs", config.timezone, source.types, bots)

    rows = mapped(source.wanted)
    if logs.max_daily_requests_per_user:
        bots = job.run.cache(find_bots(rows.where(is_wanted(day)), logs.max_daily_requests_per_user))
        rows = mapped(source.wanted, as_lookup(bots, bots.count()))
    rows = conform_carried(rows, logs.carried, published_types)
    counted = rows.where(is_wanted(day) | day.isNull()) if reach and logs.date_partition else rows
    rows_by_day = {each.event_date: each["count"] for each in counted.groupBy("event_date").count().collect()}
    streams = open_streams(job, {each for each in rows_by_day if each})
    return LogRows(rows, rows_by_day, lambda: mapped(source.whole).count(), streams, source.is_partial)
