"""Opens the logs and the catalogue in trueup's columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.config import Items
from trueup.errors import UsageError
from trueup.frames import MALFORMED_LINE, as_lookup, quoted
from trueup.lake.sources import read_source
from trueup.steps.context import Job
from trueup.transforms.bots import find_bots
from trueup.transforms.carried import conform_carried, conform_text_types
from trueup.transforms.catalogue import item_durations, unreadable_durations
from trueup.transforms.expressions import text_types
from trueup.transforms.mapping import PARTITION_DAY, TEXT_FIELDS, map_columns, partition_day


@dataclass(frozen=True)
class LogRows:
    rows: DataFrame
    rows_by_day: dict[date | None, int]
    count_whole_log: Callable[[], int]

    @property
    def days(self) -> set[date]:
        return {day for day in self.rows_by_day if day}


def open_logs(job: Job, is_wanted: Callable[[Column], Column], published_types: Mapping[str, str]) -> LogRows:
    """The rows of the wanted days, and those with no day."""
    config, logs = job.run.config, job.run.config.logs
    source = read_source(job.run.spark, logs)
    job.record.input_versions["logs"] = source.version
    whole = wanted = source.rows
    if logs.date_partition:
        whole = partition_day(source.rows, logs.date_partition)
        wanted = whole.where(is_wanted(F.col(PARTITION_DAY)) | F.col(PARTITION_DAY).isNull())

    computed = [text for name, text in logs.columns.mapped.items() if name not in TEXT_FIELDS]
    untyped = logs.carried if source.is_untyped else []
    types = conform_text_types(text_types(wanted, [*computed, logs.where or ""], untyped), published_types)

    rows = map_columns(wanted, logs, config.timezone, types)
    if logs.max_daily_requests_per_user:
        bots = job.run.cache(find_bots(rows.where(is_wanted(F.col("event_date"))), logs.max_daily_requests_per_user))
        rows = map_columns(wanted, logs, config.timezone, types, as_lookup(bots, bots.count()))
    rows = conform_carried(rows, logs.carried, published_types)
    rows_by_day = {day.event_date: day["count"] for day in rows.groupBy("event_date").count().collect()}
    return LogRows(rows, rows_by_day, lambda: map_columns(whole, logs, config.timezone, types).count())


def open_catalogue(job: Job, items: Items) -> DataFrame:
    source = read_source(job.run.spark, items)
    job.record.input_versions["items"] = source.version
    types = text_types(source.rows, [str(items.columns.duration_seconds)])
    if unreadable := unreadable_durations(source.rows, items, types).head(1):
        raise UsageError(
            f"In {items.location}, `{items.columns.duration_seconds}` is not a number for this item: "
            f"{str(unreadable[0].asDict())[:400]}\n"
            "Write numbers as 1234.5 and unknown durations as blanks, or map an expression that cleans them."
        )
    durations = job.run.cache(item_durations(source.rows, items, types))
    listed, agreed = durations.agg(F.count("*"), F.count("duration_seconds")).collect()[0]
    # Spark refuses a query that reads nothing but the malformed lines.
    malformed = source.rows.agg(F.count(MALFORMED_LINE), F.count(quoted(source.rows.columns[0]))).collect()[0][0]
    if listed > agreed:
        job.record.notes.append(f"The catalogue gives {listed - agreed:,} items two durations, so theirs is unknown.")
    if malformed:
        job.record.notes.append(f"{malformed:,} malformed lines of the catalogue were not used.")
    return as_lookup(durations, listed)
