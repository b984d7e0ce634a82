"""Sorts a log's rows into impressions, duplicates and rejected rows. Nothing is written."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.frames import SOURCE_FILE, as_lookup, on_days
from trueup.hashing import fingerprint
from trueup.steps.context import Job
from trueup.steps.logs import LogRows, open_catalogue
from trueup.transforms.catalogue import fill_durations
from trueup.transforms.duplicates import SUSPECT, mark_suspects, most_engaged, repeated_slots, row_hash
from trueup.transforms.mapping import RAW, REASONS, REJECTED

_HELPERS = [REJECTED, REASONS, RAW, SOURCE_FILE, SUSPECT]


@dataclass(frozen=True)
class Cleaned:
    """Only `suspects`, the possible duplicates, and `rejected` are cached, since they are few."""

    impressions: DataFrame
    suspects: DataFrame
    rejected: DataFrame


def clean(job: Job, logs: LogRows, days: Collection[date]) -> Cleaned:
    rows, is_rejected, is_suspect = logs.rows.where(on_days([*days, None])), F.col(REJECTED), F.col(SUSPECT)
    repeated = job.run.cache(repeated_slots(rows))
    marked = mark_suspects(rows, as_lookup(repeated, repeated.count()))
    set_aside = job.run.cache(marked.where(is_rejected | is_suspect))
    suspects = set_aside.where(~is_rejected).drop(*_HELPERS)
    impressions = marked.where(~is_rejected & ~is_suspect).drop(*_HELPERS).unionByName(most_engaged(suspects))
    if catalogue := job.run.config.catalogue:
        impressions = fill_durations(impressions, open_catalogue(job, catalogue))
    return Cleaned(impressions, suspects, set_aside.where(is_rejected))


def content_measures(rows: DataFrame) -> dict[str, Column]:
    """Two summaries of the rows' hashes that do not depend on their order."""
    hashes = row_hash(rows, sorted(rows.columns))
    return {"hash xor": F.bit_xor(hashes), "hash sum": F.sum(F.shiftright(hashes, 36))}


def content_hash(figures: Mapping[str, Any]) -> int:
    return fingerprint(figures["hash xor"], figures["hash sum"])
