"""Each day's profile, kept so that a new day can be compared with earlier ones without reading their rows."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from datetime import date, timedelta

import pyarrow as pa
from pyspark.sql import functions as F

from trueup.checks.days import TRAILING_DAYS, Profile
from trueup.contracts import contract
from trueup.frames import on_days, small_frame
from trueup.steps.context import Job
from trueup.steps.publish import Approved, approve, measure_table

_TABLE = "daily_profiles"
_FIELDS = [field.name for field in fields(Profile)]


def trailing_profiles(job: Job, days: Collection[date]) -> dict[date, Profile]:
    snapshot = job.run.warehouse.read(_TABLE)
    if snapshot is None:
        return {}
    is_near = F.col("event_date").between(min(days) - timedelta(TRAILING_DAYS), max(days))
    rows = snapshot.rows.where(is_near & (F.col("ingest_hash") == job.run.config.ingest_hash)).collect()
    return {row.event_date: Profile(**{name: row[name] for name in _FIELDS}) for row in rows}


def approve_profiles(job: Job, profiles: Mapping[date, Profile], days: Collection[date]) -> Approved:
    columns = {name: [getattr(profile, name) for profile in profiles.values()] for name in _FIELDS}
    columns["filled"] = pa.array(columns["filled"], pa.map_(pa.string(), pa.int64()))
    columns |= {"event_date": list(profiles), "ingest_hash": [job.run.config.ingest_hash] * len(profiles)}
    rows = small_frame(job.run.spark, columns, contract(_TABLE).schema(list(columns))).coalesce(1)
    return approve(job, _TABLE, rows, on_days(days), measure_table(_TABLE, rows, on_days(days)))
