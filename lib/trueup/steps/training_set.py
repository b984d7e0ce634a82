"""The `training-set` job: applies one fit to the days of the range."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from trueup.checks.figures import Check, Figures
from trueup.frames import in_days
from trueup.steps import duration, propensity
from trueup.steps.context import Job
from trueup.steps.day_index import DayIndex
from trueup.steps.fits import load_fit, with_fit_columns
from trueup.steps.labelling import Fit, labelled, range_rows
from trueup.steps.mixing import LABEL_STAMPS, check_other_days, index_entry
from trueup.steps.publish import approve, measure_table
from trueup.steps.window import Window


def run(job: Job, window: Window) -> None:
    config = job.run.config
    index = DayIndex.read(job.run.warehouse.read("training_set"), LABEL_STAMPS)
    check_other_days(job, index)
    days = window.range_rows_by_day
    fit = Fit(
        None if propensity.skip_reason(config) else load_fit(job, window, "propensity"),
        None if duration.skip_reason(config) else load_fit(job, window, "duration"),
        load_fit(job, window, "frequency"),
    )
    rows = with_fit_columns(labelled(range_rows(window, config), fit, config), window)
    rows = rows.withColumn("label_hash", F.lit(config.label_hash).cast("bigint"))
    replacing = in_days(window.replaces)

    job.report("checking")
    figures = measure_table("training_set", rows, replacing, _measures())
    checks = [Check("rows gained or lost in joins", figures.total("rows") - sum(days.values()), 0, 0)]
    if not duration.skip_reason(config):
        checks.append(Check("nulls in watch_quantile", figures.total("unlabelled rows"), max=0))
    approved = approve(job, "training_set", rows, replacing, figures, checks)

    job.report(f"writing {figures.total('rows'):,} rows")
    written = {day: index_entry(config, window.stamps[day]) for day in days}
    approved.commit(index.note(window.replaces, written))
    job.record.rows_written = figures.total("rows")
    job.record.details = _weight_health(figures)
    if "watch_seconds" not in config.mapped:
        job.record.notes.append(
            "Clickbait is not corrected, since `watch_seconds` is not mapped: each click counts as 1."
        )


def _measures() -> dict[str, Column]:
    click_weight = F.when(F.col("clicked"), F.col("ipw"))
    return {
        "unlabelled rows": F.count_if(F.col("watch_quantile").isNull()),
        "clicks": F.count_if("clicked"),
        "click weight": F.sum(click_weight),
        "squared click weight": F.sum(click_weight * click_weight),
        "gain": F.sum("gain"),
        "uncapped gain": F.sum(F.col("gain") / F.col("ipw") / F.col("propensity")),
    }


def _weight_health(figures: Figures) -> dict[str, float]:
    squares, uncapped = figures.total("squared click weight"), figures.total("uncapped gain")
    return {
        "clicks": figures.total("clicks"),
        "effective_clicks": round(figures.total("click weight") ** 2 / squares) if squares else 0,
        "share_of_gain_capped": round(max(0.0, 1 - figures.total("gain") / uncapped), 6) if uncapped else 0.0,
    }
