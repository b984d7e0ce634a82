"""Decides the run's range, and which days to ingest for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from pyspark.sql import Column
from pyspark.sql import functions as F

from trueup.checks.ingest import LARGE_DAY_ROWS
from trueup.days import DayRange
from trueup.errors import Refusal
from trueup.frames import on_days
from trueup.limits import MAX_RANGE_DAYS
from trueup.steps.context import Job, Run
from trueup.steps.logs import LogRows, open_logs
from trueup.steps.outcomes import open_days
from trueup.steps.window import Published
from trueup.transforms.mapping import RAW, REASONS, REJECTED

_IF_COMPLETE = "If no more events will come, set `complete: true` on that stream."


@dataclass(frozen=True)
class Plan:
    logs: LogRows
    days: set[date]


def plan_ingest(job: Job, published: Published, redo_range: bool) -> Plan | None:
    """Sets the open ends of the run's range. Days of the window are ingested only if missing or out of date."""
    run, requested = job.run, job.run.day_range
    # Fits read no carried column, so only the range's days need today's.
    carried = {day for day, stamp in published.stamps.items() if stamp.carried_hash == run.config.carried_hash}
    current = {
        day for day in published.days_ingested_with(run.config.ingest_hash) if day in carried or not run.covers(day)
    }
    span = run.span
    settled = {day for day in current if requested and not (redo_range and day in requested)}
    if span and len(settled) == span.days:
        return None

    def is_wanted(day: Column) -> Column:
        return day.between(span.first, span.last) & ~day.isin(*settled) if span else F.lit(True)

    logs = open_logs(job, is_wanted, published.types)
    day_range = requested or _resolve_range(job, logs)
    redone = {day for day in logs.days | published.stamps.keys() if redo_range and day in day_range}
    missing = {day for day in logs.days - current - redone if run.span and day in run.span}
    days = (redone | (missing - _stray_days(logs, missing))) - set(run.config.logs.skip_days)
    if redo_range and not redone:
        raise no_rows(run, logs, f"for {day_range}")
    if run.require_last_day and day_range.last not in logs.days | current:
        raise no_rows(run, logs, f"for {day_range.last}")
    if requested:
        _refuse_open_days(open_days(job, logs.streams, days))
    return Plan(logs, days) if days else None


def _resolve_range(job: Job, logs: LogRows) -> DayRange:
    run = job.run
    days = [day for day in logs.days if run.covers(day)]
    if not days:
        raise no_rows(
            run, logs, "in the range" if run.first_day or run.last_day else "with a day" * bool(logs.rows_by_day)
        )
    if len(days) > MAX_RANGE_DAYS:
        raise Refusal(f"The logs hold {len(days):,} days, and a run takes {MAX_RANGE_DAYS:,}. Set --from and --to.")
    waiting = open_days(job, logs.streams, days)
    days = [day for day in days if day not in waiting]
    if run.last_day or not days:
        _refuse_open_days(waiting)
    if waiting:
        first = min(waiting)
        job.record.notes.append(f"{DayRange(first, max(waiting))} is left out, since {waiting[first]}. {_IF_COMPLETE}")
    run.first_day, run.last_day = run.first_day or min(days), run.last_day or max(days)
    return DayRange(run.first_day, run.last_day)


def _refuse_open_days(waiting: Mapping[date, str]) -> None:
    if waiting:
        raise Refusal(
            f"{min(waiting)} is not ready, since {waiting[min(waiting)]}. Its impressions would pass for negatives.\n"
            f"  Run again once later events are there, or end the range earlier with --to. {_IF_COMPLETE}"
        )


def _stray_days(logs: LogRows, missing: set[date]) -> set[date]:
    """A day of a few rejected rows never reaches `impressions`, and must not count as missing in every run."""
    small = {day for day in missing if logs.rows_by_day[day] < LARGE_DAY_ROWS}
    if not small:
        return set()
    valid = logs.rows.where(on_days(small)).where(~F.col(REJECTED))
    return small - {row.event_date for row in valid.select("event_date").distinct().collect()}


def no_rows(run: Run, logs: LogRows, where: str) -> Refusal:
    lines = [f"{run.config.logs.location} holds no impressions {where}".rstrip() + "."]
    if None in logs.rows_by_day and not logs.days:
        reasons, raw = logs.rows.where("event_date IS NULL").select(REASONS, RAW).head(1)[0]
        lines += [
            f"  {logs.rows_by_day[None]:,} rows have no day, such as this one, where {' and '.join(reasons)}:",
            f"  {raw[:400]}",
            "  A `date_partition` is read as 2026-03-02 or 20260302, and times as ISO text or epoch numbers. "
            "For another form, map an expression such as to_timestamp(ts, 'dd/MM/yyyy HH:mm').",
        ]
    else:
        lines.append("  Check --from, --to, `logs.path` and `logs.where`.")
    return Refusal("\n".join(lines))
