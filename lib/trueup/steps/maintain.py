"""The `maintain` job: retention, compaction and vacuum."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from trueup.contracts import contract, table_names
from trueup.errors import UsageError
from trueup.steps.context import Job

_SETTINGS = {
    # The default would rewrite every file under 1 GB.
    "spark.databricks.delta.optimize.minFileSize": str(32 << 20),
    # `maintenance.grace_hours` is the user's word on how long a run can last.
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
}


def maintain(job: Job) -> None:
    warehouse = job.run.warehouse
    tables = {name: snapshot.rows for name in table_names() if (snapshot := warehouse.read(name))}
    if not tables:
        raise UsageError("The warehouse has no tables to maintain. Check the configuration.")
    details = job.record.details
    details |= {"days_deleted_before": _delete_old_days(job, tables), "files_merged": 0}
    details["fits_deleted"] = len(_delete_unused_fits(job, tables))
    with _settings(job.run.spark):
        for table in tables:
            job.report(f"compacting and vacuuming {table}")
            details["files_merged"] += warehouse.compact(table, _partitions_in_range(job, table))
            warehouse.vacuum(table, job.run.config.maintenance.grace_hours)


def _delete_old_days(job: Job, tables: dict[str, DataFrame]) -> str | None:
    keep_days = job.run.config.maintenance.keep_days
    newest = keep_days and _newest_day(job, tables)
    if not (keep_days and newest):
        return None
    oldest_kept = newest - timedelta(keep_days - 1)
    # `impressions` goes last, so that a kill never leaves training rows without theirs.
    for table in sorted(tables, key=lambda table: table == "impressions"):
        if "event_date" in contract(table).names:
            job.run.warehouse.delete(table, f"event_date < DATE '{oldest_kept}'")
    return str(oldest_kept)


def _newest_day(job: Job, tables: dict[str, DataFrame]) -> date | None:
    """Never after --to or today, so that one row with a wrong clock cannot age the rest."""
    if "impressions" not in tables:
        return None
    limit = min(job.run.last_day or date.max, datetime.now(UTC).date())
    newest: date | None = (
        tables["impressions"].where(F.col("event_date") <= limit).agg(F.max("event_date")).head(1)[0][0]
    )
    return newest


def _delete_unused_fits(job: Job, tables: dict[str, DataFrame]) -> set[str]:
    """A fit stays while a training row names it, while it is recent, and while a run may be about to apply it."""
    config, newest = job.run.config, _newest_day(job, tables)
    training = job.run.warehouse.read("training_set")
    if newest is None:
        return set()
    named = {row.fit_id for row in training.rows.select("fit_id").distinct().collect()} if training else set()
    oldest_kept = newest - timedelta(max(config.maintenance.keep_fit_days, config.position.max_carry_days))
    written_by = datetime.now(UTC) - timedelta(hours=config.maintenance.grace_hours)
    is_old = (F.col("fit_date") < oldest_kept) & (F.col("_metadata.file_modification_time") < F.lit(written_by))
    deleted = set[str]()
    for table, rows in tables.items():
        if contract(table).partition == "fit_date":
            unused = {row.fit_id for row in rows.where(is_old).select("fit_id").distinct().collect()} - named
            if unused:
                ids = ", ".join(f"'{fit_id}'" for fit_id in sorted(unused))
                job.run.warehouse.delete(table, f"fit_date < DATE '{oldest_kept}' AND fit_id IN ({ids})")
            deleted |= unused
    return deleted


def _partitions_in_range(job: Job, table: str) -> str | None:
    partition, ends = contract(table).partition, {">=": job.run.first_day, "<=": job.run.last_day}
    tests = [f"{partition} {operator} DATE '{day}'" for operator, day in ends.items() if partition and day]
    return " AND ".join(tests) or None


@contextmanager
def _settings(spark: SparkSession) -> Iterator[None]:
    for key, value in _SETTINGS.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key in _SETTINGS:
            spark.conf.unset(key)
