"""Says, from a sample, what the logs can support and what is wrong with them. Writes nothing."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.days import day_checks
from trueup.checks.ingest import clicks_check, segment_check
from trueup.checks.suite import judge
from trueup.config import Config
from trueup.errors import Refusal
from trueup.lake.failures import naming_unreadable_input
from trueup.stats.propensity.list_shapes import SAMPLED_NOTE, seems_sampled
from trueup.steps import duration, propensity
from trueup.steps.context import Job, JobRecord, Run
from trueup.steps.ingest import Examined, examine
from trueup.steps.ingest_plan import Plan, no_rows
from trueup.steps.logs import open_logs
from trueup.steps.outcomes import open_days
from trueup.transforms.bots import daily_requests
from trueup.transforms.fitting import curve_fitter
from trueup.transforms.mapping import REJECTED

SAMPLE_ROWS = 240_000
# A row that holds a list stands for about this many impressions.
_LIST_LENGTH = 20
_BOT_FACTOR, _BOT_SHARE = 10, 0.005


def inspect_logs(run: Run) -> dict[str, Any]:
    job = Job(run, JobRecord("inspect"))
    try:
        with naming_unreadable_input():
            return _inspect(job)
    finally:
        run.release()


def _inspect(job: Job) -> dict[str, Any]:
    run, config = job.run, job.run.config
    job.report("reading a sample")
    logs = open_logs(job, run.is_in_range, {}, SAMPLE_ROWS // (_LIST_LENGTH if config.logs.explode else 1))
    if not (days := {day for day in logs.days if run.covers(day)}):
        raise no_rows(run, logs, "in the sample")
    logs = replace(logs, rows=run.cache(logs.rows))
    found = examine(job, Plan(logs, days))
    checks = [*found.checks, clicks_check(found.figures.total("clicks")), *day_checks(found.profiles, {}, config)]
    if logs.is_partial:
        # Most events belong to impressions that the sample left out.
        checks = [check for check in checks if "with no impression" not in check.name]
        job.record.notes[:] = [note for note in job.record.notes if "no impression" not in note]
    rows = run.cache(found.cleaned.impressions)
    checks.append(segment_check(rows.select("segment").distinct().count()))
    problems = [str(verdict) for verdict in judge("impressions", checks) if not verdict.passed]
    if waiting := open_days(job, logs.streams, days):
        job.record.notes.append(f"{min(waiting)} cannot be published yet, since {waiting[min(waiting)]}.")
    job.record.notes.extend(_bot_notes(logs.rows.where(~F.col(REJECTED)), config))
    position = _position(job, rows, found, problems)
    return {
        "is_sample": logs.is_partial,
        "first_day": min(days),
        "last_day": max(days),
        **asdict(found.counts),
        "clicks": found.figures.total("clicks"),
        "details": {**job.record.details, "notes": job.record.notes},
        "corrections": {"position": position, **_other_corrections(config, found)},
        "problems": problems,
    }


def _position(job: Job, rows: DataFrame, found: Examined, problems: list[str]) -> dict[str, Any]:
    config = job.run.config
    if reason := propensity.skip_reason(config):
        return _support(False, reason)
    if config.position.curve:
        return _support(True, "the curve is given")
    if not found.figures.total("clicks") or any('"segments"' in problem for problem in problems):
        return _support(False, "see the problems below")
    job.report("looking for evidence of position bias")
    rows_by_day = {day: profile.rows for day, profile in found.profiles.items()}
    fitter = curve_fitter(rows, rows_by_day, config.position, config.mapped)
    if seems_sampled(fitter.counts):
        job.record.notes.append(SAMPLED_NOTE)
    try:
        curves = propensity.describe_curves(fitter.fit(), max(rows_by_day))
    except Refusal as refusal:
        return _support(False, str(refusal))
    return {**_support(True, "these curves come from the rows read"), "curves": curves}


def _other_corrections(config: Config, found: Examined) -> dict[str, dict[str, Any]]:
    total, has_watch = found.figures.total, "watch_seconds" in config.mapped
    clicks, rows, lacks_duration = total("clicks"), max(total("rows"), 1), duration.skip_reason(config)
    played = f"{total('plays') / max(clicks, 1):.0%} of the clicks have a watch time above zero"
    return {
        "clickbait": _support(has_watch and total("plays"), played if has_watch else "`watch_seconds` is not mapped"),
        "duration": _support(
            not lacks_duration and total("timed plays"),
            lacks_duration or f"{total('rows with a duration') / rows:.0%} of the rows have a duration",
        ),
        "popularity": _support(clicks, f"{clicks:,} clicks, on {clicks / rows:.1%} of the rows"),
    }


def _bot_notes(rows: DataFrame, config: Config) -> Iterator[str]:
    if config.logs.max_daily_requests_per_user or not config.logs.columns.user_id:
        return
    users = daily_requests(rows).groupBy("requests").count().toArrow().to_pandas().sort_values("requests")
    if users.empty:
        return
    usual = users.requests[users["count"].cumsum() >= 0.99 * users["count"].sum()].iloc[0]
    made = users.requests * users["count"]
    if (share := made[users.requests > _BOT_FACTOR * usual].sum() / made.sum()) > _BOT_SHARE:
        yield (
            f"{share:.1%} of the requests come from users with over {_BOT_FACTOR * usual:,} on a day, where 99% of "
            f"users make at most {usual:,}. If they are bots, set `logs.max_daily_requests_per_user`."
        )


def _support(is_supported: object, reason: str) -> dict[str, Any]:
    return {"supported": bool(is_supported), "reason": reason}
