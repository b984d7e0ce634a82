"""What the jobs of one command share, and what each job records."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any
from uuid import uuid4

from pyspark.sql import Column, DataFrame, SparkSession

from trueup.checks.suite import Verdict
from trueup.config import Config
from trueup.days import DayRange
from trueup.lake.warehouse import Warehouse
from trueup.limits import EARLIEST_DAY, LATEST_DAY


@dataclass
class Accounting:
    rows_read: int
    rows_kept: int
    duplicates: int
    quarantined: int


@dataclass
class JobRecord:
    job: str
    # None for a job that covers the run's whole range.
    day_range: DayRange | None = None
    fit_id: str | None = None
    status: str = "succeeded"
    message: str | None = None
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0.0
    rows_written: int = 0
    accounting: Accounting | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    # Bounded aggregates, from which the report is drawn.
    chart: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    input_versions: dict[str, int | str | None] = field(default_factory=dict)


@dataclass
class Run:
    spark: SparkSession
    config: Config
    first_day: date | None = None
    last_day: date | None = None
    progress: Callable[[str], None] = lambda _: None
    rolling: bool = False
    force: bool = False
    require_last_day: bool = False
    run_id: str = field(default_factory=lambda: uuid4().hex)
    records: list[JobRecord] = field(default_factory=list)
    # Fits made in this run, by table, which spares reading them back.
    fits: dict[str, DataFrame] = field(default_factory=dict)
    report: str | None = None
    _cached: list[DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.warehouse = Warehouse(self.spark, self.config)

    @property
    def day_range(self) -> DayRange | None:
        """None until both ends are known."""
        return DayRange(self.first_day, self.last_day) if self.first_day and self.last_day else None

    @property
    def span(self) -> DayRange | None:
        """The days that the run's fits read."""
        days, window_days = self.day_range, self.config.window_days
        return days and (days.with_rolling_windows(window_days) if self.rolling else days.with_window(window_days))

    def covers(self, day: date) -> bool:
        return (self.first_day or day) <= day <= (self.last_day or day)

    def is_in_range(self, day: Column) -> Column:
        return day.between(self.first_day or EARLIEST_DAY, self.last_day or LATEST_DAY)

    def cache(self, rows: DataFrame) -> DataFrame:
        self._cached.append(rows.persist())
        return rows

    def release(self) -> None:
        self.fits.clear()
        while self._cached:
            self._cached.pop().unpersist()


@dataclass(frozen=True)
class Job:
    run: Run
    record: JobRecord

    def aside(self) -> Job:
        """For work within this job: its checks and notes count, and its details do not."""
        return Job(self.run, replace(self.record, details={}))

    def report(self, activity: str) -> None:
        day = f" {self.record.day_range}" if self.run.rolling and self.record.day_range else ""
        self.run.progress(f"{self.record.job}{day}: {activity}")
