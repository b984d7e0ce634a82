"""A table's stamps and row count for each day, found without reading its rows.

Each commit carries the index that holds once it lands, so the two cannot part. After any other change, such as a
user's DELETE or another run's write that came in between, the index is made again from the rows.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from pyspark.sql import functions as F

from trueup.days import DayRange
from trueup.frames import in_days
from trueup.lake.delta import Snapshot

# Wider than the plausible times, since a day may come from `date_partition` or another zone.
ALL_DAYS = DayRange(date.min, date.max)
_PREFIX = "trueup day index 1: "


@dataclass(frozen=True)
class DayIndex:
    """`by_day` has each day's stamps and then its row count. A day of `covered` that it lacks has no rows."""

    version: int
    covered: DayRange
    by_day: Mapping[date, Sequence[int]]

    @classmethod
    def read(cls, snapshot: Snapshot | None, stamps: Sequence[str], wanted: DayRange = ALL_DAYS) -> Self:
        if snapshot is None:
            return cls(-1, ALL_DAYS, {})
        known = cls._noted(snapshot)
        if known and wanted.first in known.covered and wanted.last in known.covered:
            return known
        rows, by_day = snapshot.rows.where(in_days(wanted)), {}
        if known and wanted.touches(known.covered):
            rows, by_day = rows.where(f"NOT ({in_days(known.covered)})"), dict(known.by_day)
            wanted = DayRange(min(wanted.first, known.covered.first), max(wanted.last, known.covered.last))
        found = rows.groupBy("event_date").agg(*map(F.min, stamps), F.count("*")).collect()
        return cls(snapshot.version, wanted, by_day | {each[0]: each[1:] for each in found})

    def note(self, replaced: Collection[date] | DayRange, written: Mapping[date, Sequence[int]]) -> str:
        """For the commit that follows this version."""
        by_day = {day: entry for day, entry in self.by_day.items() if day not in replaced} | dict(written)
        days = {str(day): by_day[day] for day in sorted(by_day) if day in self.covered}
        return _PREFIX + json.dumps([self.version + 1, str(self.covered.first), str(self.covered.last), days])

    @classmethod
    def _noted(cls, snapshot: Snapshot) -> Self | None:
        _, is_noted, index = snapshot.last_change.note.rpartition(_PREFIX)
        if not is_noted:
            return None
        version, first, last, days = json.loads(index)
        by_day = {date.fromisoformat(day): entry for day, entry in days.items()}
        covered = DayRange(date.fromisoformat(first), date.fromisoformat(last))
        return cls(snapshot.version, covered, by_day) if version == snapshot.last_change.version else None
