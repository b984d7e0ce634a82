"""The `propensity` job."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.curves import curve_change_check
from trueup.checks.days import TRAILING_DAYS
from trueup.checks.ingest import clicks_check, segment_check
from trueup.config import Config
from trueup.contracts import contract
from trueup.stats.propensity.counts import total
from trueup.stats.propensity.list_shapes import SAMPLED_NOTE, seems_sampled
from trueup.stats.propensity.published import PUBLISHED_METHODS
from trueup.stats.propensity.rollout import AcrossDays
from trueup.stats.propensity.segments import CurveFitter, SegmentCurve
from trueup.stats.propensity.table import estimated_rows, given_rows
from trueup.stats.summaries import position_chart
from trueup.steps.context import Job
from trueup.steps.daily import daily_counts
from trueup.steps.fits import publish_fit
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.interventions.across_days import position_pairs
from trueup.transforms.interventions.collect import count_across_days, summed
from trueup.transforms.interventions.daily import daily_position_counts, position_totals
from trueup.transforms.propensity import propensities_frame

_WIDE_ERROR = 0.2
_NAMED_SEGMENTS = 3


def skip_reason(config: Config) -> str | None:
    if config.position.method == "none":
        return "`position.method` is none"
    needed = ["position"] if config.position.method == "given" else ["position", "clicked"]
    return next((f"`{name}` is not mapped" for name in needed if name not in config.mapped), None)


def run(job: Job, window: Window) -> None:
    publish_fit(job, window, make(job, window, is_compared=True))


def make(job: Job, window: Window, is_compared: bool = False) -> DataFrame:
    """`is_compared` refuses a curve that is far from the last published one."""
    config, curves = job.run.config, {}
    if config.position.curve:
        counts = _summed_days(job, window, _totals_alone, "totals alone")
        rows = given_rows(counts, config.position.curve, window.fit_date)
    else:
        counts = _window_counts(job, window)
        earlier = _earlier(job, window)
        ages = [window.fit_date - timedelta(age) for age in range(1, config.position.max_carry_days + 1)]
        carriable = None if earlier is None else earlier[earlier.measured_on.isin(ages)]
        curves = CurveFitter(counts, config.position, config.mapped, lambda: _across_days(job, window), carriable).fit()
        if is_compared and earlier is not None and (checks := list(curve_change_check(curves, earlier, config))):
            enforce(job, "propensities", checks)
        rows = estimated_rows(curves, window.fit_date)
        job.record.notes.extend(_notes(curves, counts))
    rows["curve_hash"] = config.curve_hash
    job.record.details["curves"], job.record.chart = _described(rows, curves), position_chart(rows, counts)
    return propensities_frame(job.run.spark, rows)


def describe_curves(curves: Mapping[str, SegmentCurve], fit_date: date) -> dict[str, Any]:
    return _described(estimated_rows(curves, fit_date), curves)


def _described(rows: pd.DataFrame, curves: Mapping[str, SegmentCurve]) -> dict[str, Any]:
    return {
        segment: {
            "evidence": own.evidence.value_counts().to_dict(),
            "propensity": own.propensity.round(4).tolist(),
            **(curves[segment].diagnostics if curves else {}),
        }
        for segment, own in rows.groupby("segment")
    }


def _window_counts(job: Job, window: Window) -> pd.DataFrame:
    columns = job.run.config.logs.columns

    def count(rows: DataFrame) -> DataFrame:
        return daily_position_counts(
            rows, window.rows_by_day, bool(columns.randomized), bool(columns.original_position)
        )

    counts = _summed_days(job, window, count)
    enforce(job, "propensities", [clicks_check(total(counts, "clicks"))])
    if job.run.config.position.method in PUBLISHED_METHODS:
        return pd.concat([counts, summed(position_pairs(window.rows(window.stamps)))])
    return counts


def _totals_alone(rows: DataFrame) -> DataFrame:
    """A given curve needs no flows."""
    totals, rules = position_totals(rows), contract("daily_position_counts").columns
    absent = [rule for rule in rules if not rule.required and rule.name not in totals.columns]
    return totals.withColumns({rule.name: F.lit(None).cast(rule.type) for rule in absent})


def _summed_days(
    job: Job, window: Window, count: Callable[[DataFrame], DataFrame], settings: object = None
) -> pd.DataFrame:
    counts = daily_counts(
        job, window, "daily_position_counts", lambda rows: count(_limit_segments(job, rows)), settings
    )
    return summed(_limit_segments(job, counts))


def _limit_segments(job: Job, rows: DataFrame) -> DataFrame:
    if job.run.config.logs.columns.segment:
        enforce(job, "propensities", [segment_check(rows.select("segment").distinct().count())])
    return rows


def _across_days(job: Job, window: Window) -> AcrossDays | None:
    columns = job.run.config.logs.columns
    is_possible = columns.ranker_version and columns.context and len(window.stamps) > 1
    return count_across_days(window.rows(window.stamps), job.report) if is_possible else None


def _earlier(job: Job, window: Window) -> pd.DataFrame | None:
    """The curves that earlier fits measured themselves, so that carrying a curve never renews its age."""
    config, snapshot = job.run.config, job.run.warehouse.read("propensities")
    if snapshot is None:
        return None
    job.record.input_versions["propensities"] = snapshot.version
    oldest = window.fit_date - timedelta(max(config.position.max_carry_days, TRAILING_DAYS))
    recent = snapshot.rows.where(F.col("fit_date").between(oldest, window.fit_date))
    measured = recent.where("measured_on = fit_date AND evidence != 'given'")
    return measured.where(F.col("curve_hash") == config.curve_hash).toArrow().to_pandas()


def _notes(curves: Mapping[str, SegmentCurve], counts: pd.DataFrame) -> Iterator[str]:
    estimates = {segment: curve.estimate for segment, curve in curves.items() if curve.estimate}
    concerns = {
        "rests on few clicks, so its intervals are wide": [
            segment for segment, estimate in estimates.items() if estimate.curve.typical_error > _WIDE_ERROR
        ],
        "holds only if no ranker version was trained on this window's clicks": [
            segment for segment, estimate in estimates.items() if estimate.evidence == "rollout"
        ],
    }
    for segment, curve in curves.items():
        if curve.carried_from:
            concerns.setdefault(f"is carried from the fit of {curve.carried_from}", []).append(segment)
    for concern, segments in concerns.items():
        more = f" and {len(segments) - _NAMED_SEGMENTS} more" * (len(segments) > _NAMED_SEGMENTS)
        if segments:
            yield f"The curve for `{'`, `'.join(segments[:_NAMED_SEGMENTS])}`{more} {concern}."
    if seems_sampled(counts):
        yield SAMPLED_NOTE
