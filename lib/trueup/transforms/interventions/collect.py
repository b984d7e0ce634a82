"""Brings the position counts to the driver, where they are small enough for NumPy."""

from collections.abc import Callable

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.frames import small_frame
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
    totals = version_totals(impressions).toArrow().to_pandas()
    schedules = {segment: each for segment, own in totals.groupby("segment") if (each := Schedule.of(own)).took_turns}
    if not schedules:
        return None
    report("comparing ranker versions across days")
    days = [(segment, *span) for segment, schedule in schedules.items() for span in schedule.spans().items()]
    spans = pd.DataFrame(days, columns=["segment", "event_date", "span"])
    flows = summed(rollout_flows(impressions, small_frame(impressions.sparkSession, spans)))
    trends = click_trends(impressions, spans.event_date.min()).toArrow().to_pandas()
    retrained = {segment for segment, schedule in schedules.items() if schedule.is_retrained_daily}
    return AcrossDays(flows, trends[trends.segment.isin(schedules)], retrained)
