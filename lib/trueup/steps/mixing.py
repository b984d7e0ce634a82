"""Keeps days that were labelled under different settings from meeting in `training_set` unnoticed."""

from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.config import Config
from trueup.days import DayRange
from trueup.steps.context import Job
from trueup.steps.day_index import DayIndex
from trueup.steps.publish import enforce
from trueup.steps.window import DayStamp

LABEL_STAMPS = ["label_hash", "carried_hash"]
_CHECK = "days labelled with other settings"


def index_entry(config: Config, stamp: DayStamp) -> tuple[int, int, int]:
    """A labelled day's `LABEL_STAMPS`, and its rows."""
    return config.label_hash, stamp.carried_hash, stamp.rows


def check_other_days(job: Job, index: DayIndex) -> None:
    """Refuses a run that would leave a mix. Once one has been forced, later runs note it."""
    config, is_first = job.run.config, sum(record.job == job.record.job for record in job.run.records) == 1
    if not is_first:
        return
    others = {day: stamps for day, stamps in sorted(index.by_day.items()) if not job.run.covers(day)}
    foreign = [day for day, (labels, _, _) in others.items() if labels != config.label_hash]
    stale = [day for day, (*stamps, _) in others.items() if stamps != [config.label_hash, config.carried_hash]]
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
