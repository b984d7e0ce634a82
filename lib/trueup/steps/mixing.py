"""Keeps days that were labelled under different settings from meeting in `training_set` unnoticed."""

from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.days import DayRange
from trueup.steps.context import Job
from trueup.steps.publish import enforce

_CHECK = "days labelled with other settings"


def check_other_days(job: Job) -> None:
    """Refuses a run that would leave a mix. Once one has been forced, later runs note it."""
    config, is_first = job.run.config, sum(record.job == job.record.job for record in job.run.records) == 1
    if not (snapshot := is_first and job.run.warehouse.read("training_set")):
        return
    # Parquet answers this filter from each file's dictionary, so days with today's settings are not read.
    differs = (F.col("label_hash") != config.label_hash) | (F.col("carried_hash") != config.carried_hash)
    rows = snapshot.rows.where(differs & ~job.run.is_in_range(F.col("event_date")))
    others = sorted(rows.groupBy("event_date").agg(F.min("label_hash")).collect())
    stale, foreign = [day for day, _ in others], [day for day, labels in others if labels != config.label_hash]
    if not stale:
        return
    advice = f"Rebuild {DayRange(stale[0], stale[-1])} in the same run as this range, or use a new warehouse."
    if foreign and not _mix_was_forced(job):
        enforce(job, "training_set", [Check(_CHECK, len(foreign), 0, 0, advice, True)])
    job.record.notes.append(
        f"{len(stale):,} other days, within {DayRange(stale[0], stale[-1])}, were built with other settings. "
        "`trueup status` lists them."
    )


def _mix_was_forced(job: Job) -> bool:
    runs = job.run.warehouse.read("runs")
    has_these_settings = F.col("config_fingerprint") == job.run.config.fingerprint
    is_forced_mix = F.col("forced") & has_these_settings & F.col("checks").contains(_CHECK)
    return runs is not None and not runs.rows.where(is_forced_mix).isEmpty()
