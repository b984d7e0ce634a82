"""The jobs, their tables and their order."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """A job writes its `side_tables` before its `table`."""

    name: str
    purpose: str
    table: str
    after: tuple[str, ...] = ()
    side_tables: tuple[str, ...] = ()


JOBS = {
    job.name: job
    for job in (
        Job(
            "ingest",
            "Clean the logs into impressions and quarantine",
            "impressions",
            (),
            ("daily_profiles", "quarantine"),
        ),
        Job("propensity", "Fit the position curves", "propensities", ("ingest",), ("daily_position_counts",)),
        Job(
            "duration",
            "Fit the duration buckets and their watch times",
            "duration_buckets",
            ("ingest",),
            ("daily_watch_counts",),
        ),
        Job(
            "frequency",
            "Count each item's impressions and positives",
            "item_frequencies",
            ("ingest",),
            ("daily_item_counts",),
        ),
        Job("training-set", "Attach the labels and weights", "training_set", ("propensity", "duration", "frequency")),
        Job("interests", "Find each user's mix of genres", "user_interests", ("propensity",)),
    )
}


def stages(names: Collection[str]) -> list[list[str]]:
    """The named jobs in order. The jobs of one stage can run at the same time."""
    depths = sorted({_depth(name) for name in names})
    return [[name for name in JOBS if name in names and _depth(name) == depth] for depth in depths]


def _depth(name: str) -> int:
    return max((_depth(earlier) + 1 for earlier in JOBS[name].after), default=0)
