"""The published days that a fit reads, pinned to one version of `impressions`."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from datetime import date, timedelta
from typing import Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.config import Config
from trueup.days import DayRange
from trueup.errors import Refusal
from trueup.frames import on_days
from trueup.hashing import fingerprint
from trueup.lake.delta import Snapshot
from trueup.steps.context import Run
from trueup.steps.day_index import ALL_DAYS, DayIndex
from trueup.transforms.mapping import WHOLE_LOG_SEGMENT

# Raise this when a formula changes, so that stored counts and fits are made again.
_METHOD_VERSION = 1


@dataclass(frozen=True)
class DayStamp:
    """Committed with the day's own rows, so it is true whichever commit a kill came after."""

    ingest_hash: int
    carried_hash: int
    content_hash: int
    rows: int


STAMP_COLUMNS = [field.name for field in fields(DayStamp) if field.name != "rows"]


@dataclass(frozen=True)
class Published:
    snapshot: Snapshot | None
    index: DayIndex
    stamps: dict[date, DayStamp]

    @classmethod
    def read(cls, run: Run) -> Self:
        snapshot, span = run.warehouse.read("impressions"), run.span or ALL_DAYS
        index = DayIndex.read(snapshot, STAMP_COLUMNS, span)
        return cls(snapshot, index, {day: DayStamp(*index.by_day[day]) for day in sorted(index.by_day) if day in span})

    @property
    def types(self) -> dict[str, str]:
        return {name.lower(): kind for name, kind in self.snapshot.rows.dtypes} if self.snapshot else {}

    def days_ingested_with(self, ingest_hash: int) -> set[date]:
        return {day for day, stamp in self.stamps.items() if stamp.ingest_hash == ingest_hash}


@dataclass(frozen=True)
class Window:
    day_range: DayRange
    impressions: Snapshot
    stamps: dict[date, DayStamp]
    fit_id: str
    # The range and the run's empty days next to it, whose training rows must go if they had any.
    replaces: DayRange

    @classmethod
    def of(cls, run: Run, day_range: DayRange, published: Published) -> Self:
        span = day_range.with_window(run.config.window_days)
        stamps = {day: stamp for day, stamp in published.stamps.items() if day in span}
        if published.snapshot is None or not any(day in day_range for day in stamps):
            raise Refusal(f"There are no impressions for {day_range}. Check --from and --to.")
        if foreign := sorted(stamps.keys() - published.days_ingested_with(run.config.ingest_hash)):
            raise Refusal(
                f"{DayRange(foreign[0], foreign[-1])} was ingested with other settings, and the logs no longer "
                "hold it. Restore those logs or settings, or shorten the range or `window_days` to leave it out."
            )
        after = [day + timedelta(1) for day in published.stamps if day < day_range.first]
        before = [day - timedelta(1) for day in published.stamps if day > day_range.last]
        whole = run.day_range or day_range
        replaces = DayRange(max([whole.first, *after]), min([whole.last, *before]))
        impressions = _with_known_segment(published.snapshot, run.config)
        return cls(day_range, impressions, stamps, _fit_id(day_range, stamps, run.config), replaces)

    def only(self, days: DayRange, config: Config) -> Window:
        """A window of these days and no earlier ones."""
        stamps = {day: stamp for day, stamp in self.stamps.items() if day in days}
        return Window(days, self.impressions, stamps, _fit_id(days, stamps, config), days)

    @property
    def fit_date(self) -> date:
        return self.day_range.last

    @property
    def rows_by_day(self) -> dict[date, int]:
        return {day: stamp.rows for day, stamp in self.stamps.items()}

    @property
    def range_rows_by_day(self) -> dict[date, int]:
        return {day: rows for day, rows in self.rows_by_day.items() if day in self.day_range}

    def rows(self, days: Iterable[date]) -> DataFrame:
        return self.impressions.rows.where(on_days(days))

    def source_hashes(self, settings: object) -> dict[date, int]:
        """For each day, a hash that changes when anything counted from it must be counted again."""
        return {day: fingerprint(_METHOD_VERSION, astuple(stamp), settings) for day, stamp in self.stamps.items()}


def _with_known_segment(impressions: Snapshot, config: Config) -> Snapshot:
    """With none mapped, every day of the window has one segment. A literal drops out of every grouping and join."""
    if config.logs.columns.segment:
        return impressions
    return replace(impressions, rows=impressions.rows.withColumn("segment", F.lit(WHOLE_LOG_SEGMENT)))


def _fit_id(day_range: DayRange, stamps: dict[date, DayStamp], config: Config) -> str:
    contents = [(day, astuple(stamp)) for day, stamp in stamps.items()]
    return f"{fingerprint(_METHOD_VERSION, day_range.last, contents, config.row_hash):016x}"
