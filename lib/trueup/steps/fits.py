"""Publishes a fit, and finds it again by its id."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.errors import UsageError
from trueup.graph import JOBS
from trueup.steps.context import Job
from trueup.steps.publish import Approved, approve, measure_table
from trueup.steps.window import Window


def with_fit_columns(rows: DataFrame, window: Window) -> DataFrame:
    return rows.withColumns({"fit_date": F.lit(window.fit_date), "fit_id": F.lit(window.fit_id)})


def publish_fit(job: Job, window: Window, rows: DataFrame) -> None:
    table = JOBS[job.record.job].table
    approved, job.record.rows_written = approve_fit(job, window, table, rows)
    approved.commit()
    job.run.fits[table] = rows


def approve_fit(job: Job, window: Window, table: str, rows: DataFrame) -> tuple[Approved, int]:
    """Also returns the number of rows."""
    rows, replacing = with_fit_columns(rows, window), _this_fit(window)
    figures = measure_table(table, rows, replacing)
    return approve(job, table, rows, replacing, figures), figures.total("rows")


def load_fit(job: Job, window: Window, maker: str) -> DataFrame:
    table = JOBS[maker].table
    if table in job.run.fits:
        return job.run.fits[table]
    snapshot = job.run.warehouse.read(table)
    if snapshot is None or (rows := snapshot.rows.where(_this_fit(window))).isEmpty():
        days = f"--from {window.day_range.first} --to {window.day_range.last}"
        raise UsageError(
            f"{table} has no fit for these days and settings (fit_id {window.fit_id}). "
            f"Run `trueup {maker} {days}` with this configuration first, or `trueup run`."
        )
    job.record.input_versions[table] = snapshot.version
    return rows.drop("fit_date", "fit_id")


def _this_fit(window: Window) -> str:
    return f"fit_date = DATE '{window.fit_date}' AND fit_id = '{window.fit_id}'"
