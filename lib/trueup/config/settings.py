"""Every setting, its default and its rules."""

from datetime import date
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from trueup.errors import did_you_mean
from trueup.hashing import fingerprint
from trueup.limits import MAX_DURATION_BUCKETS, MAX_POSITION


def _scalar_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


# YAML reads `true` and `8` as a boolean and a number, where Spark wants text.
Text = Annotated[str, BeforeValidator(_scalar_as_text)]
Expression = Annotated[str, Field(min_length=1), BeforeValidator(_scalar_as_text)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key `{key}`. {did_you_mean(str(key), cls.model_fields)}")
        return {} if given is None else given


class Source(Section):
    path: Expression | None = None
    table: Expression | None = None
    format: Literal["parquet", "csv", "json", "orc", "delta"] | None = None
    options: dict[str, Text] = {}

    @model_validator(mode="after")
    def _has_one_location(self) -> Self:
        if (self.path is None) == (self.table is None):
            raise ValueError("set `path` or `table`, and only one of them")
        return self

    @property
    def location(self) -> str:
        return str(self.path or self.table)


class LogColumns(Section):
    timestamp: Expression
    item_id: Expression
    request_id: Expression | None = None
    user_id: Expression | None = None
    context: Expression | None = None
    segment: Expression | None = None
    position: Expression | None = None
    ranker_version: Expression | None = None
    randomized: Expression | None = None
    original_position: Expression | None = None
    clicked: Expression | None = None
    watch_seconds: Expression | None = None
    duration_seconds: Expression | None = None

    @model_validator(mode="after")
    def _has_an_outcome(self) -> Self:
        if self.clicked is None and self.watch_seconds is None:
            raise ValueError("map `clicked`, `watch_seconds` or both")
        return self

    @property
    def mapped(self) -> dict[str, str]:
        return self.model_dump(exclude_none=True)


class Logs(Source):
    columns: LogColumns
    date_partition: Expression | None = None
    where: Expression | None = None
    skip_days: list[date] = []
    keep: list[Expression] = []
    labels: list[Expression] = []
    max_daily_requests_per_user: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _has_the_columns_that_it_needs(self) -> Self:
        if self.max_daily_requests_per_user and not self.columns.user_id:
            raise ValueError("`max_daily_requests_per_user` needs `columns.user_id`")
        if self.columns.original_position and not self.columns.position:
            raise ValueError("`columns.original_position` needs `columns.position`")
        return self

    @property
    def carried(self) -> list[str]:
        return self.keep + self.labels


class ItemColumns(Section):
    item_id: Expression
    duration_seconds: Expression | None = None


class Items(Source):
    columns: ItemColumns


class Position(Section):
    method: Literal["auto", "randomized", "harvest", "given", "none", "pivot", "adjacent_chain", "all_pairs"] = "auto"
    curve: Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=1, max_length=MAX_POSITION)] | None = None
    max_ipw: float = Field(default=100.0, ge=1)
    max_carry_days: int = Field(default=28, ge=0, le=3_650)

    @model_validator(mode="after")
    def _has_a_curve_when_given(self) -> Self:
        if (self.method == "given") != (self.curve is not None):
            raise ValueError("`method: given` and `curve` go together: set both or neither")
        return self


class Duration(Section):
    buckets: int = Field(default=30, ge=1, le=MAX_DURATION_BUCKETS)
    max_plays: float = Field(default=3.0, gt=0)
    label: Literal["d2q"] = "d2q"


class Frequency(Section):
    half_life_days: float | None = Field(default=None, gt=0)


class Checks(Section):
    max_quarantined_share: float = Field(default=0.05, ge=0, le=1)
    max_lost_share: float = Field(default=0.2, ge=0, le=1)
    min_completion: float = Field(default=0.005, ge=0, le=1)
    max_volume_change: float = Field(default=3.0, ge=1)
    max_click_rate_change: float = Field(default=2.0, ge=1)
    max_watch_change: float = Field(default=3.0, ge=1)
    max_curve_change: float = Field(default=0.3, ge=0)


class Maintenance(Section):
    keep_days: int | None = Field(default=None, ge=1, le=36_500)
    keep_fit_days: int = Field(default=90, ge=0, le=36_500)
    # Delta forgets after a week when a file was replaced, so a longer grace could not be kept.
    grace_hours: float = Field(default=168.0, ge=0, le=168)


class Config(Section):
    warehouse: Expression | None = None
    catalog: Expression | None = None
    logs: Logs
    items: Items | None = None
    timezone: str = "UTC"
    window_days: int = Field(default=28, ge=1, le=36_500)
    position: Position = Position()
    duration: Duration = Duration()
    frequency: Frequency = Frequency()
    checks: Checks = Checks()
    maintenance: Maintenance = Maintenance()
    spark: dict[str, Text] = {}

    @model_validator(mode="after")
    def _has_one_home(self) -> Self:
        if (self.warehouse is None) == (self.catalog is None):
            raise ValueError("set `warehouse` or `catalog`, and only one of them")
        return self

    @model_validator(mode="after")
    def _keeps_the_window(self) -> Self:
        if (self.maintenance.keep_days or self.window_days) < self.window_days:
            raise ValueError("`maintenance.keep_days` is less than `window_days`, and would delete days that fits read")
        return self

    @field_validator("timezone")
    @classmethod
    def _is_a_known_zone(cls, zone: str) -> str:
        if zone != "UTC" and zone not in available_timezones():
            raise ValueError(f"`{zone}` is not a time zone. Use a name such as Europe/Paris")
        return zone

    @model_validator(mode="after")
    def _method_has_its_columns(self) -> Self:
        randomizer = "original_position" if self.logs.columns.original_position else "randomized"
        needs = {"auto": [], "none": [], "given": ["position"], "randomized": ["position", "clicked", randomizer]}
        for name in needs.get(self.position.method, ["position", "clicked", "context"]):
            if name not in self.logs.columns.mapped:
                raise ValueError(f"`position.method: {self.position.method}` needs `logs.columns.{name}`")
        return self

    @property
    def catalogue(self) -> Items | None:
        """The item catalogue, where it has something to add to the logs."""
        return self.items if self.items and self.items.columns.duration_seconds else None

    @property
    def has_durations(self) -> bool:
        return bool(self.logs.columns.duration_seconds or self.catalogue)

    @property
    def ingest_hash(self) -> int:
        """The settings that decide the rows of `impressions`, carried columns aside. A default changes no hash."""
        sources, unhashed = [self.logs, self.catalogue], {"path", "table", "format", "keep", "labels", "skip_days"}
        readings = [s and s.model_dump(exclude=unhashed, exclude_defaults=True) for s in sources]
        return fingerprint(readings, self.timezone)

    @property
    def label_hash(self) -> int:
        """The settings that decide a training row's labels and weights, which carried columns do not."""
        position = self.position.model_copy(update={"max_carry_days": Position().max_carry_days})
        return fingerprint(self.model_copy(update={"position": position}).row_hash, self.window_days)

    @property
    def carried_hash(self) -> int:
        return fingerprint(self.logs.carried)

    @property
    def fingerprint(self) -> str:
        return f"{fingerprint(self.label_hash, self.carried_hash):016x}"

    @property
    def curve_hash(self) -> int:
        """The settings that say what a position curve means. A curve is carried only between fits that share them."""
        columns = self.logs.columns.model_dump(exclude={"watch_seconds", "duration_seconds"}, exclude_none=True)
        return fingerprint(self.position.method, self.logs.where, self.logs.max_daily_requests_per_user, columns)

    @property
    def row_hash(self) -> int:
        """The settings that decide the rows of every table, given the days."""
        corrections = self.model_dump(include={"position", "duration", "frequency"}, exclude_defaults=True)
        return fingerprint(self.ingest_hash, corrections)
