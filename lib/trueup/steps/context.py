"""What the jobs of one command share, and what each job records."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession

from trueup.checks.suite import Verdict
from trueup.config import Config
from trueup.days import DayRange
from trueup.lake.warehouse import Warehouse


@dataclass
class Accounting:
    rows_read: int
    rows_kept: int
    duplicates: int
    quarantined: int


@dataclass
class JobRecord:
    job: str
    status: str = "succeeded"
    message: str | None = None
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0.0
    rows_written: int = 0
    accounting: Accounting | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    input_versions: dict[str, int | str | None] = field(default_factory=dict)


@dataclass
class Run:
    spark: SparkSession
    config: Config
    first_day: date | None = None
    last_day: date | None = None
    progress: Callable[[str], None] = lambda _: None
    run_id: str = field(default_factory=lambda: uuid4().hex)
    fit_id: str | None = None
    records: list[JobRecord] = field(default_factory=list)
    # Fits made in this run, by table, which spares reading them back.
    fits: dict[str, DataFrame] = field(default_factory=dict)
    _cached: list[DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.warehouse = Warehouse(self.spark, self.config.warehouse)

    @property
    def day_range(self) -> DayRange | None:
        """None until both ends are known."""
        return DayRange(self.first_day, self.last_day) if self.first_day and self.last_day else None

    def cache(self, rows: DataFrame) -> DataFrame:
        self._cached.append(rows.persist())
        return rows

    def release(self) -> None:
        while self._cached:
            self._cached.pop().unpersist()


@dataclass(frozen=True)
class Job:
    run: Run
    record: JobRecord

    def report(self, activity: str) -> None:
        self.run.progress(f"{self.record.job}: {activity}")
