"""The `propensity` job."""

from typing import Any

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.ingest import clicks_check, segment_check
from trueup.config import Config
from trueup.contracts import contract
from trueup.frames import small_frame
from trueup.stats.propensity import fit_curves, given_curves, versions_took_turns
from trueup.steps.context import Job
from trueup.steps.daily import daily_counts
from trueup.steps.fits import publish_fit
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.interventions import daily_position_counts, position_totals, rollout_flows, version_totals

_COUNT_KEYS = ["segment", "measure", "fold", "position", "other_position"]
_WIDE_INTERVAL = 1.5


def skip_reason(config: Config) -> str | None:
    if config.position.method == "none":
        return "`position.method` is none"
    needed = ["position"] if config.position.method == "given" else ["position", "clicked"]
    return next((f"`{name}` is not mapped" for name in needed if name not in config.logs.columns.mapped), None)


def run(job: Job, window: Window) -> None:
    config = job.run.config
    if config.position.curve:
        curves = given_curves(_collected(job, position_totals(window.rows(window.stamps))), config.position.curve)
    else:
        daily = daily_counts(
            job, window, "daily_position_counts", lambda rows: daily_position_counts(rows, window.rows_by_day)
        )
        counts = _collected(job, daily)
        enforce(job, "propensities", [clicks_check(int(counts.amount[counts.measure == "clicks"].sum()))])
        curves = fit_curves(
            counts, lambda: _rollout(job, window, counts), config.position.method, config.logs.columns.mapped
        )
    schema = contract("propensities").schema(list(curves))
    publish_fit(job, window, small_frame(job.run.spark, curves, schema).coalesce(1))
    job.record.details["curves"] = {segment: _describe(curve) for segment, curve in curves.groupby("segment")}
    for segment, curve in curves.groupby("segment"):
        if (spread := (curve.upper / curve.propensity).fillna(1).median()) > _WIDE_INTERVAL:
            job.record.notes.append(
                f"The curve for `{segment}` rests on few clicks: it may be off by a factor of {spread:.1f}."
            )


def _collected(job: Job, counts: DataFrame) -> pd.DataFrame:
    """The counts summed over days. Absent keys become 0."""
    if job.run.config.logs.columns.segment:
        enforce(job, "propensities", [segment_check(counts.select("segment").distinct().count())])
    return _summed(counts)


def _summed(counts: DataFrame) -> pd.DataFrame:
    keys = [key for key in _COUNT_KEYS if key in counts.columns]
    summed = counts.groupBy(keys).agg(F.sum("amount").alias("amount")).fillna(0)
    return summed.toArrow().sort_by([(key, "ascending") for key in keys]).to_pandas()


def _rollout(job: Job, window: Window, like: pd.DataFrame) -> pd.DataFrame:
    """Rankers that ran side by side throughout are compared within each day and never across days."""
    columns, rows = job.run.config.logs.columns, window.rows(window.stamps)
    if not (
        columns.ranker_version and columns.context and versions_took_turns(version_totals(rows).toArrow().to_pandas())
    ):
        return like[:0]
    job.report("comparing ranker versions across days")
    return _summed(rollout_flows(rows, list(window.stamps)))


def _describe(curve: pd.DataFrame) -> dict[str, Any]:
    return {"evidence": curve.evidence.value_counts().to_dict(), "propensity": curve.propensity.round(4).tolist()}
