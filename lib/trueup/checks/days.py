"""Compares each new day with the days before it, for a log that broke without breaking any row."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self

from pyspark.sql import Column
from pyspark.sql import functions as F
from scipy.special import betaincinv

from trueup.checks.figures import Check
from trueup.config import Config
from trueup.frames import quoted

TRAILING_DAYS = 14
_MIN_PUBLISHED_DAYS = 3
# The chance that sampling error alone passes for a change.
_FALSE_ALARM = 1e-5
# A bound on the standard deviation of ln(watch seconds), and how many standard errors are allowed.
_LOG_WATCH_SPREAD, _ERRORS = 2.0, 4
# Rows come in lists and sessions, so a small day's volume varies far more than a count of rows suggests.
_VOLUME_SLACK_ROWS = 100
_USUALLY_FILLED, _MAX_FILL_DROP = 0.5, 10
_WATCHED_FIELDS = ["request_id", "user_id", "context", "ranker_version", "duration_seconds", "segment"]


@dataclass(frozen=True)
class Profile:
    """A row of `daily_profiles`."""

    rows: int
    clicks: int
    top_rows: int
    top_clicks: int
    plays: int
    log_watch_sum: float
    filled: dict[str, int]

    @classmethod
    def of(cls, figures: Mapping[str, Any]) -> Self:
        filled = {name.removeprefix("filled "): rows for name, rows in figures.items() if name.startswith("filled ")}
        counts = {
            name: figures[name.replace("_", " ")] for name in ("rows", "clicks", "top_rows", "top_clicks", "plays")
        }
        return cls(**counts, log_watch_sum=round(figures["log watch"] or 0.0, 3), filled=filled)


def profile_measures(config: Config) -> dict[str, Column]:
    is_play = F.col("clicked") & (F.col("watch_seconds") > 0)
    names = [name for name in _WATCHED_FIELDS if name in config.logs.columns.mapped] + config.logs.keep
    values = {
        name: F.expr("nullif(segment, 'unknown')") if name == "segment" else F.col(quoted(name)) for name in names
    }
    return {
        "top clicks": F.count_if(F.col("clicked") & (F.col("position") == 1)),
        "plays": F.count_if(is_play),
        "log watch": F.sum(F.when(is_play, F.log("watch_seconds"))),
        **{f"filled {name}": F.count(value) for name, value in values.items()},
    }


def day_checks(new: Mapping[date, Profile], published: Mapping[date, Profile], config: Config) -> list[Check]:
    """For each kind of check, the day that is furthest from its earlier days."""
    every, worst = {**published, **new}, dict[str, Check]()
    for day, profile in new.items():
        trailing = [day - timedelta(age) for age in range(1, TRAILING_DAYS + 1)]
        volumes = [published[earlier].rows for earlier in trailing if earlier in published]
        earlier_days = [every[earlier] for earlier in trailing if earlier in every]
        for check in [*_volume(day, profile, volumes, config), *_nearest_rates(day, profile, earlier_days, config)]:
            if check.name not in worst or check.value > worst[check.name].value:
                worst[check.name] = check
    return list(worst.values())


def shrink_check(kept: Mapping[date, int], published: Mapping[date, int], config: Config) -> Iterator[Check]:
    """`published` has the row counts of the days that are about to be replaced."""
    if published:
        day = min(published, key=lambda day: (kept.get(day, 0) / published[day], day))
        advice = (
            f"{day} has {published[day]:,} published rows, and the logs now give {kept.get(day, 0):,}. If old logs "
            "were removed, leave that day out of --from and --to. The limit is `checks.max_lost_share`."
        )
        lost = 1 - kept.get(day, 0) / published[day]
        yield Check(
            "share of a published day lost", lost, max=config.checks.max_lost_share, advice=advice, forcible=True
        )


def _volume(day: date, profile: Profile, volumes: Sequence[int], config: Config) -> Iterator[Check]:
    if len(volumes) >= _MIN_PUBLISHED_DAYS:
        # One tiny day must not excuse the next fortnight's, but yesterday's level is always accepted.
        rows, fewest, most = profile.rows, min(sorted(volumes)[len(volumes) // 4], volumes[0]), max(volumes)
        change = max(fewest / (rows + _VOLUME_SLACK_ROWS), rows / (most + _VOLUME_SLACK_ROWS), 1.0)
        facts = f"{day} has {rows:,} rows, and the days before it {fewest:,} to {most:,}."
        yield _change("volume", change, "max_volume_change", facts, config)


def _nearest_rates(day: date, profile: Profile, earlier: list[Profile], config: Config) -> list[Check]:
    """A day need only resemble the earlier days without one odd day, or the last day, whose change may have lasted."""
    others = [earlier[:odd] + earlier[odd + 1 :] for odd in range(len(earlier))]
    if earlier and earlier[0].clicks:
        others.append(earlier[:1])
    baselines = [earlier, *(days for days in others if sum(each.rows for each in days) >= profile.rows / 2)]

    def excess(checks: list[Check]) -> float:
        return max((check.value / (check.max or 1) for check in checks), default=0)

    return min((list(_rates(day, profile, days, config)) for days in baselines), key=excess)


def _rates(day: date, profile: Profile, earlier: Sequence[Profile], config: Config) -> Iterator[Check]:
    rows, clicks, plays = (sum(getattr(each, name) for each in earlier) for name in ("rows", "clicks", "plays"))
    if not earlier:
        return
    top = sum(each.top_clicks for each in earlier), sum(each.top_rows for each in earlier)
    # The top slot's rate shows positions that were scrambled, which one day in a window's curve would not.
    rates = {
        "click rate": ((profile.clicks, profile.rows), (clicks, rows)),
        "top slot's click rate": ((profile.top_clicks, profile.top_rows), top),
    }
    for what, (today, before) in rates.items():
        if today[1] and before[1]:
            facts = (
                f"{day} has a {what} of {today[0] / today[1]:.2%}, and the days before it {before[0] / before[1]:.2%}."
            )
            change = max(_sure_rise(*today, *before), _sure_rise(*before, *today))
            yield _change(what, change, "max_click_rate_change", facts, config)

    if plays and profile.plays:
        usual, now = sum(each.log_watch_sum for each in earlier) / plays, profile.log_watch_sum / profile.plays
        slack = _ERRORS * _LOG_WATCH_SPREAD * math.sqrt(1 / plays + 1 / profile.plays)
        facts = f"A typical play lasts {math.exp(now):,.1f} s on {day}, and {math.exp(usual):,.1f} s before it."
        yield _change("watch time", math.exp(max(abs(now - usual) - slack, 0)), "max_watch_change", facts, config)

    counts = {"watch_seconds": (profile.plays, profile.clicks, plays, clicks)}
    for name, filled in profile.filled.items():
        counts[name] = filled, profile.rows, sum(each.filled.get(name, 0) for each in earlier), rows
    for name, (filled, out_of, filled_before, out_of_before) in counts.items():
        if out_of and filled_before > _USUALLY_FILLED * out_of_before:
            drop = _sure_rise(filled_before, out_of_before, filled, out_of)
            advice = (
                f"`{name}` has a value on {filled / out_of:.0%} of its rows on {day}, and on "
                f"{filled_before / out_of_before:.0%} before it. Was the column renamed or dropped?"
            )
            yield Check("factor by which a column emptied", drop, max=_MAX_FILL_DROP, advice=advice, forcible=True)


def _sure_rise(count: int, rows: int, base_count: int, base_rows: int) -> float:
    """The least factor by which one rate exceeds another, allowing for sampling error, and at least 1."""
    share = float(betaincinv(count, base_count + 1, _FALSE_ALARM)) if count else 0.0
    return max(share / (1 - share) * base_rows / rows, 1.0)


def _change(what: str, factor: float, setting: str, facts: str, config: Config) -> Check:
    limit, advice = getattr(config.checks, setting), f"{facts} The limit is `checks.{setting}`."
    return Check(f"factor by which a day's {what} changed", factor, max=limit, advice=advice, forcible=True)
