"""Appends a command's job records to `runs`."""

import json
import math
from dataclasses import asdict, fields
from typing import Any

from trueup.checks.suite import Verdict
from trueup.contracts import contract
from trueup.frames import small_frame
from trueup.steps.context import Accounting, Job, JobRecord, Run
from trueup.steps.publish import approve, measure_table


def record_run(run: Run, records: list[JobRecord]) -> None:
    rules = contract("runs")
    rows = [{**describe_job(run, record), "chart": record.chart} for record in records]
    columns = {name: [_storable(row[name]) for row in rows] for name in rules.names}
    frame = small_frame(run.spark, columns, rules.schema(rules.names)).coalesce(1)
    approve(Job(run, JobRecord("runs")), "runs", frame, None, measure_table("runs", frame, None)).commit()


def describe_job(run: Run, record: JobRecord) -> dict[str, Any]:
    counts = asdict(record.accounting) if record.accounting else {field.name: None for field in fields(Accounting)}
    return {
        "run_id": run.run_id,
        "job": record.job,
        "status": record.status,
        "message": record.message,
        "started_at": record.started_at,
        "seconds": record.seconds,
        "first_day": record.day_range.first if record.day_range else run.first_day,
        "last_day": record.day_range.last if record.day_range else run.last_day,
        "fit_id": record.fit_id,
        "forced": run.force and not all(verdict.passed for verdict in record.verdicts),
        **counts,
        "rows_written": record.rows_written,
        "checks": [_describe_check(verdict) for verdict in record.verdicts],
        "details": {**record.details, "notes": record.notes},
        "config_fingerprint": run.config.fingerprint,
        "input_versions": record.input_versions,
    }


def _describe_check(verdict: Verdict) -> dict[str, Any]:
    check = verdict.check
    value = check.value if math.isfinite(check.value) else str(check.value)
    return {
        "table": verdict.table,
        "check": check.name,
        "value": value,
        "min": check.min,
        "max": check.max,
        "passed": verdict.passed,
    }


def _storable(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
