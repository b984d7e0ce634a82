"""Splits the range by time, and labels all of it with one fit of the training days. The fit is not published."""

import math
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.features import leak_check
from trueup.checks.figures import Check
from trueup.days import DayRange
from trueup.frames import as_lookup
from trueup.handoff.split import PARTS, split_days
from trueup.steps import duration, frequency, propensity
from trueup.steps.context import Job
from trueup.steps.labelling import Fit, labelled, range_rows
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.splitting import straddling_requests, with_parts

_MAX_MOVED_SHARE = 0.2


@dataclass(frozen=True)
class Holdout:
    """`rows` has `PART`, a place in `PARTS`. `ipw` is null in a slot or segment that the training days lack."""

    rows: DataFrame
    days: dict[str, DayRange]
    fit: Fit
    unseen_log_q: float


def hold_out(job: Job, window: Window, validation_days: int | None, test_days: int | None, with_ipw: bool) -> Holdout:
    config, days = job.run.config, split_days(window.range_rows_by_day, validation_days, test_days)
    enforce(job, job.record.job, [leak_check(config)])
    job.report(f"fitting on {days['train']}")
    training = window.only(days["train"], config)
    fitting = job.aside()
    fit = Fit(
        propensity.make(fitting, training) if with_ipw and not propensity.skip_reason(config) else None,
        None if duration.skip_reason(config) else duration.make(fitting, training),
        frequency.make(fitting, training),
    )
    job.record.fit_id = training.fit_id
    job.record.details["days"] = {part: str(day_range) for part, day_range in days.items()}
    unseen = fitting.record.details["unseen_item_probability"]
    rows = labelled(_split(job, window, days), fit, config)
    return Holdout(rows.fillna({"item_probability": unseen, "log_q": math.log(unseen)}), days, fit, math.log(unseen))


def _split(job: Job, window: Window, days: dict[str, DayRange]) -> DataFrame:
    rows, starts = range_rows(window, job.run.config), [days[part].first for part in PARTS[1:]]
    straddling = job.run.cache(straddling_requests(rows, starts))
    requests, moved = straddling.agg(F.count("*"), F.sum("moved")).head(1)[0]
    held_out = sum(count for day, count in window.range_rows_by_day.items() if day >= starts[0])
    advice = "Request ids seem to be used again on later days. Map one that is unique, such as concat(day, '-', id)."
    name = "share of held-out rows whose request began in an earlier part"
    enforce(job, job.record.job, [Check(name, (moved or 0) / held_out, None, _MAX_MOVED_SHARE, advice)])
    return with_parts(rows, starts, as_lookup(straddling, requests) if requests else None)
