"""Brings the position counts to the driver, where they are small enough for NumPy."""

from collections.abc import Callable

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.stats.propensity.rollout import AcrossDays, Schedule
from trueup.transforms.interventions.across_days import click_trends, rollout_flows, version_totals

_KEYS = ["segment", "measure", "fold", "position", "other_position"]


def summed(counts: DataFrame) -> pd.DataFrame:
    """The counts summed over days, in a fixed order. Absent keys become 0."""
    keys = [key for key in _KEYS if key in counts.columns]
    sums = [F.sum(name).alias(name) for name in ("amount", "clicks") if name in counts.columns]
    return counts.groupBy(keys).agg(*sums).fillna(0).toArrow().sort_by([(key, "ascending") for key in keys]).to_pandas()


def count_across_days(impressions: DataFrame, report: Callable[[str], None]) -> AcrossDays | None:
    """None for rankers that ran side by side throughout: they are compared within each day alone."""
    schedule = Schedule.of(version_totals(impressions).toArrow().to_pandas())
    if not schedule.took_turns:
        return None
    report("comparing ranker versions across days")
    spans = schedule.spans()
    trends = click_trends(impressions, min(spans)).toArrow().to_pandas()
    return AcrossDays(summed(rollout_flows(impressions, spans)), trends, schedule.is_retrained_daily)
