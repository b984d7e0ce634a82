"""Compares what a run estimated from simulated logs with the simulator's truth."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.graph import JOBS
from trueup.simulate.logs import Planted
from trueup.simulate.world import FAVOURITE_SHARE, SLOTS, true_curve
from trueup.steps.calibrate import calibrate
from trueup.steps.context import Run
from trueup.steps.pipeline import run_alone, run_jobs
from trueup.steps.report import add_report


@dataclass(frozen=True)
class Comparison:
    title: str
    table: pd.DataFrame


def run_demo(run: Run) -> None:
    assert run.config.scores, "the simulator writes them"
    run_jobs(run, JOBS)
    run_alone(run, "calibrate", partial(calibrate, source=run.config.scores))
    add_report(run)


def compare_with_truth(run: Run, planted: Planted) -> dict[str, Comparison]:
    snapshot = run.warehouse.read("training_set")
    assert snapshot, "the run has published it"
    rows = snapshot.rows
    return {
        "position": Comparison("Position: the chance that a slot is looked at, against the top slot", _position(rows)),
        "clickbait": Comparison(
            "Clickbait: the watch seconds that a model would learn for an impression", implied_watch_seconds(rows)
        ),
        "duration": Comparison("Duration: the correlation of a click's label with the video's length", _duration(rows)),
        "popularity": Comparison(
            "Popularity: the most clicked videos' share of positives, for logQ", _popularity(rows)
        ),
        "single_interest": Comparison(
            "Single interest: the favourite genre's share of a top ten", _single_interest(run)
        ),
        "rows": Comparison("Dirty rows", _accounting(run, planted)),
    }


def implied_watch_seconds(rows: DataFrame) -> pd.DataFrame:
    """A logistic model's odds are the positive mass over the negative mass."""
    clicked, label, weight = F.col("clicked"), F.col("soft_label"), F.col("sample_weight")
    groups = rows.groupBy(
        F.when(F.col("is_clickbait"), "clickbait").otherwise("other").alias("videos"),
        F.when(F.col("position") <= SLOTS // 2, "top").otherwise("bottom").alias("slots"),
    )
    odds = groups.agg(
        (F.sum(F.when(clicked, F.col("watch_weight"))) / F.count_if(~clicked)).alias("watch_weight alone"),
        (F.sum(label * weight) / F.sum((1 - label) * weight)).alias("estimate"),
        F.avg("true_watch_seconds").alias("truth"),
    )
    return _small(odds).sort_values(["videos", "slots"], ascending=[True, False])


def _position(rows: DataFrame) -> pd.DataFrame:
    measures = F.avg(F.col("clicked").cast("int")).alias("raw click rate"), F.first("propensity").alias("estimate")
    slots = _small(rows.groupBy("segment", "position").agg(*measures)).sort_values(["segment", "position"])
    slots["raw click rate"] /= slots.groupby("segment")["raw click rate"].transform("first")
    return slots.assign(truth=[true_curve(slot.segment)[slot.position - 1] for slot in slots.itertuples()])


def _duration(rows: DataFrame) -> pd.DataFrame:
    length = F.log("duration_seconds")
    raw, corrected = F.corr("watch_seconds", length), F.corr("watch_quantile", length)
    correlations = rows.where("clicked").agg(raw.alias("watch seconds"), corrected.alias("estimate"))
    return _small(correlations).assign(truth=0.0)


def _popularity(rows: DataFrame) -> pd.DataFrame:
    expected_clicks = rows.agg(F.sum("true_click_chance")).collect()[0][0]
    shares = (
        F.first("item_probability").alias("estimate"),
        (F.sum("true_click_chance") / expected_clicks).alias("truth"),
    )
    return _small(rows.groupBy("item_id").agg(*shares).orderBy(F.desc("truth")).limit(3))


def _single_interest(run: Run) -> pd.DataFrame:
    mixes = run.records[-1].chart
    shares = {"by score": mixes["by score"][0], "estimate": mixes["re-ranked"][0], "truth": FAVOURITE_SHARE}
    return pd.DataFrame([shares])


def _accounting(run: Run, planted: Planted) -> pd.DataFrame:
    counts = next(record.accounting for record in run.records if record.accounting)
    return pd.DataFrame(
        {
            "rows": ["kept", "duplicates", "quarantined"],
            "estimate": [counts.rows_kept, counts.duplicates, counts.quarantined],
            "truth": [planted.impressions, planted.duplicates, planted.broken],
        }
    )


def _small(rows: DataFrame) -> pd.DataFrame:
    return rows.toArrow().to_pandas()
