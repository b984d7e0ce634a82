"""Sorts a log's rows into impressions, duplicates and rejected rows. Nothing is written."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.frames import as_lookup, on_days
from trueup.hashing import fingerprint
from trueup.steps.catalogue import open_durations
from trueup.steps.context import Job
from trueup.steps.logs import LogRows
from trueup.steps.outcomes import attach_outcomes
from trueup.transforms.catalogue import fill_durations
from trueup.transforms.duplicates import repeated_slots, row_hash, split_rows

_HASH = "_trueup_hash"


@dataclass(frozen=True)
class Cleaned:
    """Only `suspects`, the possible duplicates, and `rejected` are cached, since they are few."""

    impressions: DataFrame
    suspects: DataFrame
    rejected: DataFrame
    event_checks: list[Check]


def clean(job: Job, logs: LogRows, days: Collection[date]) -> Cleaned:
    rows = logs.rows.where(on_days([*days, None]))
    repeated = job.run.cache(repeated_slots(rows))
    event_checks: list[Check] = []
    if logs.streams:
        rows, event_checks = attach_outcomes(job, logs.rows, logs.streams, days)
    impressions, suspects, rejected = split_rows(rows, as_lookup(repeated, repeated.count()), job.run.cache)
    if catalogue := job.run.config.catalogue:
        impressions = fill_durations(impressions, open_durations(job, catalogue))
    return Cleaned(impressions, suspects, rejected, event_checks)


def with_row_hashes(rows: DataFrame) -> DataFrame:
    return rows.withColumn(_HASH, row_hash(rows, sorted(rows.columns)))


def content_measures() -> dict[str, Column]:
    """Two summaries of `with_row_hashes` that do not depend on the rows' order."""
    return {"hash xor": F.bit_xor(_HASH), "hash sum": F.sum(F.shiftright(_HASH, 36))}


def content_hash(figures: Mapping[str, Any]) -> int:
    return fingerprint(figures["hash xor"], figures["hash sum"])
