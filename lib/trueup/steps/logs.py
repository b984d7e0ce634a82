"""Opens the logs, their outcomes and the catalogue in trueup's columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.config import Items
from trueup.errors import UsageError
from trueup.frames import MALFORMED_LINE, as_lookup, quoted
from trueup.lake.sources import read_source
from trueup.steps.context import Job
from trueup.steps.opening import DayFilter, open_events, plain_numbers, widened
from trueup.steps.outcomes import Stream, open_streams
from trueup.transforms.bots import find_bots
from trueup.transforms.carried import conform_carried
from trueup.transforms.catalogue import item_durations, unreadable_durations
from trueup.transforms.expressions import text_types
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


def open_catalogue(job: Job, items: Items) -> DataFrame:
    source = read_source(job.run.spark, items)
    job.record.input_versions["items"] = source.version
    duration = [str(items.columns.duration_seconds)]
    rows = plain_numbers(source, source.rows, duration, [], items.decimal_mark, "items")
    types = text_types(rows, duration)
    if unreadable := unreadable_durations(rows, items, types).head(1):
        raise UsageError(
            f"In {items.location}, `{items.columns.duration_seconds}` is not a number for this item: "
            f"{str(unreadable[0].asDict())[:400]}\n"
            "Write numbers as 1234.5 and unknown durations as blanks, or map an expression that cleans them."
        )
    durations = job.run.cache(item_durations(rows, items, types))
    listed, agreed = durations.agg(F.count("*"), F.count("duration_seconds")).collect()[0]
    # Spark refuses a query that reads nothing but the malformed lines.
    malformed = rows.agg(F.count(MALFORMED_LINE), F.count(quoted(rows.columns[0]))).collect()[0][0]
    if listed > agreed:
        job.record.notes.append(f"The catalogue gives {listed - agreed:,} items two durations, so theirs is unknown.")
    if malformed:
        job.record.notes.append(f"{malformed:,} malformed lines of the catalogue were not used.")
    return as_lookup(durations, listed)
