"""A run with only the work that the tables' values need: trueup's mapping, deduplication, counts, fits and labels.

    python unchecked.py FROM TO

It makes no check, keeps no hashes, record or report, and only appends. It reads `trueup.yaml`.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from pyspark.sql import functions as F

from trueup.config import load_config
from trueup.contracts import contract
from trueup.frames import in_days
from trueup.lake.session import start_spark
from trueup.stats.propensity.segments import CurveFitter
from trueup.stats.propensity.table import estimated_rows
from trueup.steps.cleaning import clean
from trueup.steps.context import Job, JobRecord, Run
from trueup.steps.labelling import Fit, labelled
from trueup.steps.logs import open_logs
from trueup.transforms.duration import buckets_frame, daily_watch_counts, fit_buckets
from trueup.transforms.frequency import daily_item_counts, item_frequencies, positives_by_day
from trueup.transforms.interventions.collect import summed
from trueup.transforms.interventions.daily import daily_position_counts
from trueup.transforms.mapping import RAW, REASONS, WHOLE_LOG_SEGMENT
from trueup.transforms.propensity import propensities_frame

config = load_config(Path("trueup.yaml"))
run = Run(start_spark(config.spark, Path("unchecked.log")), config, *map(date.fromisoformat, sys.argv[1:]))
job = Job(run, JobRecord("unchecked"))
fit_columns = {"fit_date": F.lit(run.last_day), "fit_id": F.lit("0" * 16)}


def write(table, rows):
    run.warehouse.write(contract(table), rows, None)


def with_earlier_days(table, counts):
    """Without stored counts, a daily run would read the whole window's rows."""
    stored, counts = run.warehouse.read(table), run.cache(counts)
    write(table, counts.hint("rebalance", "event_date"))
    return counts.unionByName(stored.rows.where(in_days(run.span))) if stored else counts


def propensities():
    counts = daily_position_counts(impressions, logs.rows_by_day, has_shuffles=False, has_swaps=False)
    counts = summed(with_earlier_days("daily_position_counts", counts))
    curves = CurveFitter(counts, config.position, config.mapped, lambda: None, None).fit()
    return propensities_frame(run.spark, estimated_rows(curves, run.last_day))


def buckets():
    counts = with_earlier_days("daily_watch_counts", daily_watch_counts(impressions, config.duration.max_plays))
    return buckets_frame(run.spark, fit_buckets(counts, config.duration.buckets))


def frequencies():
    counts = with_earlier_days("daily_item_counts", daily_item_counts(impressions))
    return run.cache(item_frequencies(counts, positives_by_day(counts), None))


def written_fit(table, make):
    rows = make()
    write(table, rows.withColumns(fit_columns))
    return rows


logs = open_logs(job, run.is_in_range, {})
cleaned = clean(job, logs, logs.days)
write("quarantine", cleaned.rejected.select("event_date", REASONS, RAW).hint("rebalance", "event_date"))
write("impressions", cleaned.impressions)

impressions = run.warehouse.read("impressions").rows.where(in_days(run.day_range))
impressions = impressions.withColumn("segment", F.lit(WHOLE_LOG_SEGMENT))
fits = {"propensities": propensities, "duration_buckets": buckets, "item_frequencies": frequencies}
with ThreadPoolExecutor() as pool:
    fit = Fit(*pool.map(written_fit, fits, fits.values()))
write("training_set", labelled(impressions, fit, config).withColumns(fit_columns))
