"""Checks on a run's logs as a whole, for faults that no single row shows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from pyspark.sql import Column
from pyspark.sql import functions as F

from trueup.checks.figures import Check, Figures
from trueup.config import Config
from trueup.limits import MAX_SEGMENTS

LARGE_DAY_ROWS = 1_000
# Milliseconds read as seconds put most plays far past this many durations. Real loops put a few there.
_IMPOSSIBLE_PLAYS = 20
_PLAYS_TO_JUDGE = 20


@dataclass(frozen=True)
class Rejections:
    """Bots' rows are no fault of the logs, so they are in `bots_by_day` alone."""

    by_day: Counter[date | None]
    bots_by_day: Counter[date | None]
    by_reason: Counter[str]
    clicks: int
    at_position_zero: int
    example: str

    def advice(self) -> str:
        reasons = "; ".join(f"{reason} ({rows:,} rows)" for reason, rows in self.by_reason.most_common(3))
        return (
            f"Reasons: {reasons}.\n  For example: {self.example[:400]}\n"
            "  Fix the logs or `logs.columns`, or raise `checks.max_quarantined_share`."
        )


def impression_measures(config: Config) -> dict[str, Column]:
    clicked, watched, duration = F.col("clicked"), F.col("watch_seconds"), F.col("duration_seconds")
    return {
        "clicks": F.count_if(clicked),
        "top rows": F.count_if(F.col("position") == 1),
        "rows with a duration": F.count(duration),
        "timed plays": F.count_if(clicked & (watched > 0) & duration.isNotNull()),
        "impossible plays": F.count_if(clicked & (watched > duration * _IMPOSSIBLE_PLAYS)),
        "real plays": F.count_if(clicked & (watched > 0) & (watched >= duration * config.checks.min_completion)),
    }


def quarantine_checks(
    read: Mapping[date | None, int], rejected: Rejections, share_of_log: float, config: Config
) -> Iterator[Check]:
    """Every run meets all the rows with no day, so they count in proportion to its `share_of_log`."""
    read = {day: rows - rejected.bots_by_day[day] for day, rows in read.items()}
    limit, undated = config.checks.max_quarantined_share, read.get(None, 0) * (1 - share_of_log)
    share = (rejected.by_day.total() - undated) / max(sum(read.values()) - undated, 1)
    yield Check("share of rows quarantined", share, max=limit, advice=rejected.advice(), forcible=True)
    large_days = {day: rejected.by_day[day] / rows for day, rows in read.items() if day and rows >= LARGE_DAY_ROWS}
    if large_days:
        worst = max(large_days, key=lambda day: large_days[day])
        advice = f"The day is {worst}. " + (rejected.advice() if share <= limit else "")
        yield Check("share of a day's rows quarantined", large_days[worst], max=limit, advice=advice, forcible=True)


def impression_checks(figures: Figures, rejected: Rejections, config: Config) -> Iterator[Check]:
    clicks = figures.total("clicks")
    yield Check(
        "share of clicks quarantined",
        rejected.clicks / max(rejected.clicks + clicks, 1),
        max=max(0.5, config.checks.max_quarantined_share),
        advice="The reasons are those of the quarantined rows. " + rejected.advice(),
        forcible=True,
    )
    yield ranks_check(rejected.at_position_zero, figures.total("top rows"), config.logs.columns.position)
    yield Check(
        f"share of plays longer than {_IMPOSSIBLE_PLAYS} times the duration",
        figures.total("impossible plays") / max(figures.total("timed plays"), 1),
        max=0.5,
        advice="`watch_seconds` and `duration_seconds` must both be in seconds. Divide milliseconds by 1000.",
        forcible=True,
    )
    if figures.total("timed plays") >= _PLAYS_TO_JUDGE:
        yield Check(
            "share of plays that reach min_completion of the duration",
            figures.total("real plays") / figures.total("timed plays"),
            min=0.05,
            advice="Is `duration_seconds` in milliseconds? Divide it by 1000, or lower `checks.min_completion`.",
            forcible=True,
        )
    if config.has_durations and figures.by_day:
        advice = "Check `duration_seconds`, and that the catalogue spells item ids as the logs do."
        yield Check("rows with a duration", figures.total("rows with a duration"), min=1, advice=advice, forcible=True)


def ranks_check(rows_at_zero: int, rows_at_one: int, mapped_position: str | None) -> Check:
    advice = f"The ranks seem to start at 0. Map `position: {mapped_position} + 1`."
    return Check("rows at position 0 for each row at position 1", rows_at_zero / (rows_at_one or 1), None, 0.5, advice)


def shared_requests_check(repeats: int, rows_read: int, config: Config) -> Check:
    advice = "`request_id` must name one list shown to one user. If it names a query, map it as `context`."
    name = "share of rows dropped as repeats of another user's"
    return Check(name, repeats / max(rows_read, 1), None, config.checks.max_quarantined_share, advice, True)


def emptiness_check(rows_kept: int) -> Check:
    return Check("valid rows", rows_kept, min=1, advice="Every row was quarantined.")


def segment_check(segments: int) -> Check:
    advice = "Each segment has a position curve of its own. Map `segment` to something coarse, such as the device."
    return Check("segments", segments, max=MAX_SEGMENTS, advice=advice)


def clicks_check(clicks: int) -> Check:
    return Check("clicks in the window", clicks, min=1, advice="Check `logs.columns.clicked`.")
