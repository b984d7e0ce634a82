"""Reads the streams of clicks and plays, says which days they have closed, and joins them to the impressions."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.checks.outcomes import EventCounts, event_checks
from trueup.config import Outcomes
from trueup.frames import as_lookup, on_days, union
from trueup.steps.context import Job
from trueup.steps.opening import open_events
from trueup.transforms.mapping import RAW, REASONS, REJECTED, map_columns
from trueup.transforms.outcomes import distinct_events, match_events, total_outcomes, with_outcomes

# Devices with fast clocks stamp a few events in the future, so the latest ones do not say how far a stream has come.
_FAST_CLOCK_SHARE, _MAX_FAST_CLOCKS = 0.002, 10_000
_NOTABLE_UNMATCHED_SHARE = 0.05


@dataclass(frozen=True)
class Stream:
    section: str
    settings: Outcomes
    events: DataFrame

    def around(self, days: Collection[date]) -> DataFrame:
        return self.events.where(on_days([*_near(days, self.settings.reach_days), None]))


def open_streams(job: Job, days: Collection[date]) -> list[Stream]:
    config, streams = job.run.config, []
    for number, settings in enumerate(config.outcomes if days else []):
        section, first = f"outcomes.{number}", min(days) - timedelta(settings.reach_days)
        source = open_events(job, settings, section, F.lit(first).__le__, {})
        streams.append(
            Stream(section, settings, map_columns(source.wanted, settings, section, config.timezone, source.types))
        )
    return streams


def open_days(job: Job, streams: list[Stream], days: Collection[date]) -> dict[date, str]:
    """The days whose events may still be coming, and why."""
    zone, reasons = ZoneInfo(job.run.config.timezone), dict[date, str]()
    for stream in (stream for stream in streams if days):
        closes = {day: datetime.combine(day + timedelta(1), time(), zone) + stream.settings.within for day in days}
        reached = datetime.now(UTC) if stream.settings.complete else _reached(stream, days, max(closes.values()))
        so_far = f"have reached only {reached.astimezone(zone):%Y-%m-%d %H:%M}" if reached else "have not begun"
        for day in (day for day in days if reached is None or reached < closes[day]):
            reasons[day] = f"it is open until {closes[day]:%Y-%m-%d %H:%M}, and the events of {stream.section} {so_far}"
    return reasons


def _reached(stream: Stream, days: Collection[date], needed: datetime) -> datetime | None:
    is_sound = ~F.col(REJECTED) & (F.col("timestamp") <= F.lit(datetime.now(UTC)))
    nearby = stream.around([max(days)]).where(is_sound)
    ignored = min(int(nearby.count() / (1 + 2 * stream.settings.reach_days) * _FAST_CLOCK_SHARE), _MAX_FAST_CLOCKS)

    def latest(events: DataFrame) -> datetime | None:
        times = events.select("timestamp").orderBy(F.desc("timestamp")).limit(ignored + 1).toArrow()[0].to_pylist()
        return min(times, default=None)

    reached = latest(nearby)
    return reached if reached and reached >= needed else latest(stream.events.where(is_sound))


def attach_outcomes(
    job: Job, rows: DataFrame, streams: list[Stream], days: Collection[date]
) -> tuple[DataFrame, list[Check]]:
    """The rows of these days, and those with none, with their outcomes."""
    logged, matches, checks = job.run.config.logs.columns.mapped, [], list[Check]()
    for stream in streams:
        ids = [name for name in ("request_id", "user_id") if name in logged and name in stream.settings.columns.mapped]
        events = job.run.cache(stream.around(days))
        distinct = distinct_events(events.where(~F.col(REJECTED)), ids)
        shown = rows.where(on_days(_near(days, stream.settings.reach_days)))
        matched = match_events(distinct, events.count(), shown, ids, stream.settings.within)
        matches.append(job.run.cache(matched.where(on_days(days))))
        checks.extend(_account(job, stream.section, matches[-1], events.where(on_days([*days, None]))))
    totals = job.run.cache(total_outcomes(union(matches)))
    from_events = {name for stream in streams for name in stream.settings.columns.mapped}
    rows = rows.where(on_days([*days, None]))
    return with_outcomes(rows, as_lookup(totals, totals.count()), logged, from_events), checks


def _account(job: Job, section: str, matches: DataFrame, events: DataFrame) -> Iterator[Check]:
    matched, distinct, copies = matches.agg(F.count("impression"), F.count("*"), F.sum("copies")).head(1)[0]
    described = F.concat(F.array_join(REASONS, " and "), F.lit(" in "), RAW)
    rejected, example = events.where(REJECTED).agg(F.count("*"), F.min(described)).head(1)[0]
    counts = EventCounts((copies or 0) + rejected, matched, (copies or 0) - distinct, distinct - matched, rejected)
    job.record.details.setdefault("outcomes", {})[section] = asdict(counts)
    if counts.unmatched > _NOTABLE_UNMATCHED_SHARE * distinct:
        job.record.notes.append(
            f"{counts.unmatched / distinct:.0%} of the events of {section} found no impression. Is `within` too short?"
        )
    return event_checks(section, counts, (example or "")[:400], job.run.config)


def _near(days: Collection[date], reach: int) -> set[date]:
    return {day + timedelta(offset) for day in days for offset in range(-reach, reach + 1)}
