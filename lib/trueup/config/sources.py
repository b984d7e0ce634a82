"""Where the inputs are, and what their columns mean."""

import math
import re
from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from trueup.config.section import Expression, Section, Text
from trueup.limits import MAX_OUTCOME_WINDOW

DateOrder = Literal["dmy", "mdy", "ymd"]

_PERIOD_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _period(text: Any) -> timedelta:
    if not (match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd])", str(text))):
        raise ValueError("write a period with its unit, such as 90s, 30m, 6h or 2d")
    period = timedelta(**{_PERIOD_UNITS[match[2]]: float(match[1])})
    if not timedelta(0) < period <= MAX_OUTCOME_WINDOW:
        raise ValueError(f"the period must be above 0 and at most {MAX_OUTCOME_WINDOW.days} days")
    return period


def _named_lists(given: Any) -> Any:
    return {str(name): name for name in given} if isinstance(given, list) else given


class Source(Section):
    path: Expression | None = None
    table: Expression | None = None
    format: Literal["parquet", "csv", "json", "orc", "delta"] | None = None
    options: dict[str, Text] = {}
    decimal_mark: Literal[".", ","] | None = None

    @model_validator(mode="after")
    def _has_one_location(self) -> Self:
        if (self.path is None) == (self.table is None):
            raise ValueError("set `path` or `table`, and only one of them")
        return self

    @property
    def location(self) -> str:
        return str(self.path or self.table)


class Columns(Section):
    @property
    def mapped(self) -> dict[str, str]:
        return self.model_dump(exclude_none=True)


class EventColumns(Columns):
    timestamp: Expression
    item_id: Expression
    request_id: Expression | None = None
    user_id: Expression | None = None
    clicked: Expression | None = None
    watch_seconds: Expression | None = None


class Events(Source):
    """A source whose rows happen at a time."""

    columns: EventColumns
    date_partition: Expression | None = None
    date_order: DateOrder | None = None
    where: Expression | None = None


class LogColumns(EventColumns):
    context: Expression | None = None
    segment: Expression | None = None
    position: Expression | None = None
    ranker_version: Expression | None = None
    randomized: Expression | None = None
    original_position: Expression | None = None
    duration_seconds: Expression | None = None


class Logs(Events):
    columns: LogColumns
    explode: Annotated[
        Expression | Annotated[dict[str, Expression], Field(min_length=1)] | None, BeforeValidator(_named_lists)
    ] = None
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


class Outcomes(Events):
    within: Annotated[timedelta, BeforeValidator(_period)] = timedelta(minutes=30)
    complete: bool = False

    @model_validator(mode="after")
    def _can_be_joined(self) -> Self:
        if not (self.columns.request_id or self.columns.user_id):
            raise ValueError("map `request_id` or `user_id`, by which an event finds its impression")
        if not (self.columns.clicked or self.columns.watch_seconds):
            raise ValueError('map `watch_seconds`, `clicked` or both. Where every event is a click: `clicked: "true"`')
        return self

    @property
    def reach_days(self) -> int:
        """How many days away another impression can be, and still compete for an impression's event."""
        return math.ceil(2 * self.within / timedelta(1))


class ItemColumns(Columns):
    item_id: Expression
    duration_seconds: Expression | None = None
    genres: Expression | None = None


class Items(Source):
    columns: ItemColumns


class ScoreColumns(Columns):
    user_id: Expression
    item_id: Expression
    score: Expression
    label: Expression | None = None
    position: Expression | None = None
    candidate: Expression | None = None


class Scores(Source):
    columns: ScoreColumns
