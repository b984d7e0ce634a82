"""The `training-set` job: applies one fit to the days of the range."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check, Figures
from trueup.contracts import contract
from trueup.frames import as_lookup, quoted
from trueup.steps import duration, propensity
from trueup.steps.context import Job
from trueup.steps.fits import load_fit, with_fit_columns
from trueup.steps.mixing import check_other_days
from trueup.steps.publish import approve, measure_table
from trueup.steps.window import Window
from trueup.transforms.clickbait import with_watch_weights
from trueup.transforms.duration import with_duration_labels, without_duration_labels
from trueup.transforms.frequency import with_frequencies
from trueup.transforms.propensity import with_position_feature, with_propensities, without_propensities


def run(job: Job, window: Window) -> None:
    config = job.run.config
    check_other_days(job)
    days = {day: rows for day, rows in window.rows_by_day.items() if day in window.day_range}
    # The table may still have columns that `keep` no longer names.
    stored = {name.lower() for name in window.impressions.rows.columns}
    carried = [quoted(name) for name in config.logs.carried if name.lower() in stored]
    impressions = window.rows(days).select(*contract("impressions").names, *carried)
    rows = with_fit_columns(_corrected(job, window, impressions), window)
    rows = rows.withColumn("label_hash", F.lit(config.label_hash).cast("bigint"))
    replacing = f"event_date >= DATE '{window.replaces.first}' AND event_date <= DATE '{window.replaces.last}'"

    job.report("checking")
    figures = measure_table("training_set", rows, replacing, _measures())
    checks = [Check("rows gained or lost in joins", figures.total("rows") - sum(days.values()), 0, 0)]
    if not duration.skip_reason(config):
        checks.append(Check("nulls in watch_quantile", figures.total("unlabelled rows"), max=0))
    approved = approve(job, "training_set", rows, replacing, figures, checks)

    job.report(f"writing {figures.total('rows'):,} rows")
    approved.commit()
    job.record.rows_written = figures.total("rows")
    job.record.details = _weight_health(figures)
    if "watch_seconds" not in config.mapped:
        job.record.notes.append(
            "Clickbait is not corrected, since `watch_seconds` is not mapped: each click counts as 1."
        )


def _corrected(job: Job, window: Window, rows: DataFrame) -> DataFrame:
    config = job.run.config
    if propensity.skip_reason(config):
        rows = without_propensities(rows)
    else:
        rows = with_propensities(rows, load_fit(job, window, "propensity"), config.position.max_ipw)
    if duration.skip_reason(config):
        rows = without_duration_labels(rows)
    else:
        rows = with_duration_labels(rows, load_fit(job, window, "duration"), config.duration.max_plays)
    frequencies = load_fit(job, window, "frequency")
    rows = with_frequencies(rows, as_lookup(frequencies, frequencies.count()))
    return with_position_feature(with_watch_weights(rows, config.duration.max_plays))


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
