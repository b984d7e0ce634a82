"""Position curves from a simulated log, by the product's Spark counts and statistics, with no tables in between."""

import tempfile

import numpy as np
from pyspark.sql import functions as F

from trueup.config import Position
from trueup.simulate.rankers import FIRST_DAY
from trueup.stats.propensity.table import estimated_rows
from trueup.transforms.bots import find_bots
from trueup.transforms.fitting import curve_fitter


def fit_curves(spark, log, method="auto", bot_limit=None, swaps=False):
    """The rows of `propensities`, and each segment's diagnostics."""
    with tempfile.TemporaryDirectory() as folder:
        log.to_parquet(f"{folder}/log.parquet", index=False, coerce_timestamps="us", row_group_size=100_000)
        rows = spark.read.parquet(folder).withColumns(
            {"event_date": F.to_date("timestamp"), "segment": F.col("segment") if "segment" in log else F.lit("all")}
        )
        return _fit(rows, log, method, bot_limit, swaps)


def _fit(rows, log, method, bot_limit, swaps):
    if not swaps:
        rows = rows.withColumn("original_position", F.lit(None).cast("int"))
    if bot_limit:
        rows = rows.join(F.broadcast(find_bots(rows, bot_limit)), ["event_date", "user_id"], "anti")
    rows = rows.withColumn("position", F.col("position").cast("int"))
    rows_by_day = {day.date(): count for day, count in log.timestamp.dt.floor("D").value_counts().items()}
    unused = {"randomized": not log.randomized.any(), "original_position": not swaps}
    mapped = [name for name in log if not unused.get(name)]
    curves = curve_fitter(rows, rows_by_day, Position(method=method), mapped).fit()
    return estimated_rows(curves, FIRST_DAY), {segment: curve.diagnostics for segment, curve in curves.items()}


def relative_error(propensity, truth):
    """The root mean square of estimate / truth - 1, below the top."""
    return float(np.sqrt(np.mean((np.asarray(propensity)[1:] / truth[1:] - 1) ** 2)))
