"""The corrections' settings, and the configuration as a whole."""

from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator, model_validator

from trueup.config.section import Expression, Section, Text
from trueup.config.sources import Items, Logs, Outcomes, Scores
from trueup.hashing import fingerprint
from trueup.limits import MAX_DURATION_BUCKETS, MAX_POSITION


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
    label: Literal["d2q", "d2co", "completion"] = "d2q"


class Frequency(Section):
    half_life_days: float | None = Field(default=None, gt=0)


class Calibration(Section):
    top_k: int = Field(default=10, ge=1, le=MAX_POSITION)
    lambda_: float = Field(default=0.5, ge=0, le=1, alias="lambda")
    history_days: int = Field(default=28, ge=1, le=36_500)
    per_genre: bool = False


class Checks(Section):
    max_quarantined_share: float = Field(default=0.05, ge=0, le=1)
    max_unmatched_share: float = Field(default=0.5, ge=0, le=1)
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
    outcomes: list[Outcomes] = []
    items: Items | None = None
    scores: Scores | None = None
    report: Expression | None = None
    timezone: str = "UTC"
    window_days: int = Field(default=28, ge=1, le=36_500)
    position: Position = Position()
    duration: Duration = Duration()
    frequency: Frequency = Frequency()
    calibration: Calibration = Calibration()
    checks: Checks = Checks()
    maintenance: Maintenance = Maintenance()
    spark: dict[str, Text] = {}

    @model_validator(mode="after")
    def _has_one_home(self) -> Self:
        if (self.warehouse is None) == (self.catalog is None):
            raise ValueError("set `warehouse` or `catalog`, and only one of them")
        return self

    @model_validator(mode="after")
    def _has_outcomes(self) -> Self:
        if not self.mapped & {"clicked", "watch_seconds"}:
            raise ValueError("map `clicked`, `watch_seconds` or both, under `logs.columns` or `outcomes`")
        for stream in self.outcomes:
            if not stream.columns.mapped.keys() & self.logs.columns.mapped.keys() & {"request_id", "user_id"}:
                raise ValueError("`outcomes` and `logs` must both map `request_id`, or both `user_id`")
        return self

    @model_validator(mode="after")
    def _keeps_the_window(self) -> Self:
        if (self.maintenance.keep_days or self.window_days) < self.window_days:
            raise ValueError("`maintenance.keep_days` is less than `window_days`, and would delete days that fits read")
        return self

    @model_validator(mode="after")
    def _has_genres_to_calibrate_by(self) -> Self:
        if self.calibration.per_genre and not self.has_genres:
            raise ValueError("`calibration.per_genre` needs `items.columns.genres`")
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
            if name not in self.mapped:
                raise ValueError(f"`position.method: {self.position.method}` needs `logs.columns.{name}`")
        return self

    @property
    def mapped(self) -> set[str]:
        """The fields of `impressions` that the logs or their outcomes fill."""
        from_events = {name for stream in self.outcomes for name in stream.columns.mapped}
        return self.logs.columns.mapped.keys() | (from_events & {"clicked", "watch_seconds"})

    @property
    def catalogue(self) -> Items | None:
        """The item catalogue, where it has something to add to the logs."""
        return self.items if self.items and self.items.columns.duration_seconds else None

    @property
    def has_genres(self) -> bool:
        return bool(self.items and self.items.columns.genres)

    @property
    def has_durations(self) -> bool:
        return bool(self.logs.columns.duration_seconds or self.catalogue)

    @property
    def ingest_hash(self) -> int:
        """The settings that decide the rows of `impressions`, carried columns aside. A default changes no hash."""
        sources = [self.logs, self.catalogue, *self.outcomes]
        unhashed: dict[str, Any] = dict.fromkeys(
            ["path", "table", "format", "keep", "labels", "skip_days", "complete"], True
        )
        unhashed["columns"] = {"genres"}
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
    def genre_hash(self) -> int:
        """The settings that decide users' interests, given the fit."""
        columns = self.items and (self.items.columns.item_id, self.items.columns.genres)
        return fingerprint(columns, self.calibration.history_days)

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
