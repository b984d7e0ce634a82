"""Says for each day whether `training_set` is what a run would make of the logs now. Writes nothing."""

from dataclasses import dataclass
from datetime import date, timedelta

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from trueup.errors import UsageError
from trueup.graph import JOBS
from trueup.lake.failures import naming_unreadable_input
from trueup.steps.cleaning import clean, content_hash, content_measures, with_row_hashes
from trueup.steps.context import Job, JobRecord, Run
from trueup.steps.logs import open_logs
from trueup.steps.outcomes import open_days
from trueup.steps.window import STAMP_COLUMNS, Published


@dataclass(frozen=True)
class DayStatus:
    day: date
    state: str
    log_rows: int
    impressions: int
    quarantined: int
    training_rows: int
    reason: str


def day_statuses(run: Run) -> list[DayStatus]:
    """The days that the logs or the tables hold and, where both ends are given, every other day of the range."""
    stamps = [F.min(name).alias(name) for name in STAMP_COLUMNS]
    impressions = _by_day(run, "impressions", *stamps)
    training = _by_day(run, "training_set", *stamps, F.min("label_hash").alias("label_hash"))
    quarantine, failures = _by_day(run, "quarantine"), _last_outcomes(run)
    unread = ""
    try:
        with naming_unreadable_input():
            log_rows, contents, waiting = _read_logs(run, set(training))
    except UsageError as error:
        if not training:
            raise
        run.progress(f"status: the logs cannot be read. {error}")
        log_rows, contents, waiting, unread = {}, {}, {}, "the logs cannot be read"
    finally:
        run.release()
    days = {*impressions, *training, *log_rows}
    days |= {
        job.last_day for job in failures if job.status != "succeeded" and job.last_day and run.covers(job.last_day)
    }
    if whole := run.day_range:
        days |= {whole.first + timedelta(offset) for offset in range(whole.days)}

    def status(day: date) -> DayStatus:
        if day in training:
            reason = _staleness(run, training[day], impressions.get(day), day in log_rows, contents.get(day))
            state = "stale" if reason else "built"
        else:
            state, reason = "missing", waiting.get(day, "") if day in log_rows or unread else "the logs have no rows"
        last = next((job for job in failures if (job.first_day or day) <= day <= (job.last_day or day)), None)
        if state != "built" and last and last.status != "succeeded":
            state, reason = "failed", f"{last.job}: {last.message.splitlines()[0]}"
        counts = [table[day].rows if day in table else 0 for table in (impressions, quarantine, training)]
        return DayStatus(day, state, log_rows.get(day, 0), counts[0], counts[1], counts[2], reason or unread)

    return [status(day) for day in sorted(days)]


def _staleness(run: Run, built: Row, ingested: Row | None, is_in_logs: bool, content: int | None) -> str:
    if (built.label_hash, built.carried_hash) != (run.config.label_hash, run.config.carried_hash):
        return "it was built with other settings"
    if is_in_logs and built.content_hash != content:
        return "its logs or the catalogue have changed"
    if ingested is None or ingested.content_hash != built.content_hash:
        return "it was ingested again after it was built"
    return ""


def _by_day(run: Run, table: str, *measures: Column) -> dict[date, Row]:
    snapshot = run.warehouse.read(table)
    if snapshot is None:
        return {}
    days = snapshot.rows.where(run.is_in_range(F.col("event_date"))).groupBy("event_date")
    return {row.event_date: row for row in days.agg(F.count("*").alias("rows"), *measures).collect()}


def _read_logs(run: Run, built: set[date]) -> tuple[dict[date, int], dict[date, int], dict[date, str]]:
    """Each day's row count, the hash of the impressions that each built day gives now, and why others are open."""
    job = Job(run, JobRecord("status"))
    job.report("reading the logs")
    logs = open_logs(job, run.is_in_range, Published.read(run).types)
    counts = {day: logs.rows_by_day[day] for day in logs.days if run.covers(day)}
    waiting = open_days(job, logs.streams, counts.keys() - built)
    if not (days := built & counts.keys()):
        return counts, {}, waiting
    rows = with_row_hashes(clean(job, logs, days).impressions)
    measures = [measure.alias(name) for name, measure in content_measures().items()]
    figures = rows.groupBy("event_date").agg(*measures).collect()
    return counts, {day[0]: content_hash(day.asDict()) for day in figures}, waiting


def _last_outcomes(run: Run) -> list[Row]:
    """Failures and finished training sets, newest first."""
    snapshot = run.warehouse.read("runs")
    if snapshot is None:
        return []
    is_outcome = F.col("status").isin("refused", "failed") | (F.col("job") == "training-set")
    jobs: DataFrame = snapshot.rows.where(is_outcome & F.col("job").isin(*JOBS)).orderBy(F.desc("started_at"))
    return jobs.select("job", "status", "message", "first_day", "last_day").collect()
