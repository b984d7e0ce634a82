"""Checks on a stream of clicks or plays, since an event that is lost turns a positive into a negative."""

from collections.abc import Iterator
from dataclasses import dataclass

from trueup.checks.figures import Check
from trueup.config import Config


@dataclass(frozen=True)
class EventCounts:
    """Events read = matched + repeated + unmatched + rejected."""

    read: int
    matched: int
    repeated: int
    unmatched: int
    rejected: int


def event_checks(section: str, counts: EventCounts, example: str, config: Config) -> Iterator[Check]:
    yield Check(
        f"share of the events of {section} rejected",
        counts.rejected / max(counts.read, 1),
        max=config.checks.max_quarantined_share,
        advice=f"For example: {example}\n  Fix the events or `{section}`, or raise `checks.max_quarantined_share`.",
        forcible=True,
    )
    yield Check(
        f"share of the events of {section} with no impression",
        counts.unmatched / max(counts.matched + counts.unmatched, 1),
        max=config.checks.max_unmatched_share,
        advice="Check that both sides spell the ids alike and keep one clock, and that `within` is long enough. "
        "The limit is `checks.max_unmatched_share`.",
        forcible=True,
    )
