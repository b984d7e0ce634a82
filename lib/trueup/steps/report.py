"""The `report` job. It reads only `runs`, where each job has left its aggregates."""

import json
from typing import Any

from pyspark.sql import Window
from pyspark.sql import functions as F

from trueup.errors import UsageError
from trueup.lake import outputs
from trueup.report.history import History
from trueup.report.page import render
from trueup.steps.context import Run

_RECORDS_PER_JOB = 60


def add_report(run: Run) -> None:
    """The tables are published by now, so a report that cannot be saved does not fail the run."""
    try:
        write_report(run, str(run.config.report))
        run.report = run.config.report
    except UsageError as error:
        run.records[-1].notes.append(f"There is no report. {error} Set `report` to another file.")


def write_report(run: Run, out: str) -> None:
    if (start := outputs.first_bytes(out, 1_000)) and b"<title>trueup: " not in start:
        raise UsageError(f"{out} exists and is not a report, so it was left as it is.")
    snapshot = run.warehouse.read("runs")
    if snapshot is None:
        raise UsageError("The warehouse has no runs to report on. `trueup run` comes first.")
    newest = Window.partitionBy("job", F.col("status") == "succeeded").orderBy(F.desc("last_day"), F.desc("started_at"))
    records = snapshot.rows.where(F.col("last_day") <= run.last_day) if run.last_day else snapshot.rows
    recent = records.withColumn("age", F.row_number().over(newest)).where(F.col("age") <= _RECORDS_PER_JOB)
    history = History.of([_parsed(record) for record in recent.toArrow().to_pylist()], run.first_day)
    if history is None:
        raise UsageError("No training set has been built for these days. Run `trueup run`, or change --from and --to.")
    outputs.write_text(out, render(history))


def _parsed(record: dict[str, Any]) -> dict[str, Any]:
    return {**record, **{name: json.loads(record[name]) for name in ("checks", "details", "chart")}}
