"""The `ingest` job: logs to `impressions` and `quarantine`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.days import Profile, day_checks, profile_measures, shrink_check
from trueup.checks.figures import Check, Figures
from trueup.checks.ingest import (
    Rejections,
    emptiness_check,
    impression_checks,
    impression_measures,
    quarantine_checks,
    shared_requests_check,
)
from trueup.frames import SOURCE_FILE, on_days, per_day
from trueup.steps.cleaning import Cleaned, clean, content_hash, content_measures, with_row_hashes
from trueup.steps.context import Accounting, Job
from trueup.steps.ingest_plan import Plan
from trueup.steps.profiles import approve_profiles, trailing_profiles
from trueup.steps.publish import Approved, approve, commit_together, enforce, measure_table
from trueup.steps.window import DayStamp, Published
from trueup.transforms.duplicates import impression_key
from trueup.transforms.mapping import IS_BOT, POSITION_IS_ZERO, RAW, REASONS

_MANY_DUPLICATES = 0.2


@dataclass(frozen=True)
class Examined:
    cleaned: Cleaned
    figures: Figures
    counts: Accounting
    profiles: dict[date, Profile]
    contents: dict[date, int]
    checks: list[Check]


def examine(job: Job, plan: Plan) -> Examined:
    """Cleans and measures the plan's days. Nothing is judged or written."""
    config = job.run.config
    read = {day: rows for day, rows in plan.logs.rows_by_day.items() if day is None or day in plan.days}
    job.report(f"checking {sum(read.values()):,} rows of {len(plan.days)} day{'s' * (len(plan.days) > 1)}")
    cleaned = clean(job, plan.logs, plan.days)
    rows, rejections = cleaned.impressions, _count_rejections(cleaned.rejected)
    suspect_rows, suspect_keys, shared_rows = _count_suspects(cleaned.suspects)
    measures = {**impression_measures(config), **profile_measures(config), **content_measures()}
    figures = measure_table("impressions", with_row_hashes(rows), on_days(plan.days), measures, by_day=True)
    quarantined = rejections.by_day.total() + rejections.bots_by_day.total()
    counts = Accounting(sum(read.values()), figures.total("rows"), suspect_rows - suspect_keys, quarantined)
    _record(job, counts, rejections, figures)

    profiles = {day: Profile.of(each) for day, each in figures.by_day.items() if day}
    contents = {day: content_hash(figures.by_day[day]) for day in profiles}
    share_of_log = counts.rows_read / plan.logs.count_whole_log() if None in read else 1.0
    checks = [
        *cleaned.event_checks,
        *impression_checks(figures, rejections, config),
        *quarantine_checks(read, rejections, share_of_log, config),
        shared_requests_check(shared_rows, counts.rows_read, config),
        emptiness_check(counts.rows_kept),
    ]
    return Examined(cleaned, figures, counts, profiles, contents, checks)


def ingest(job: Job, plan: Plan, published: Published) -> None:
    config, found = job.run.config, examine(job, plan)
    enforce(job, "impressions", [*found.checks, *_comparisons(job, plan, published, found)])
    written = {
        day: astuple(DayStamp(config.ingest_hash, config.carried_hash, content, found.profiles[day].rows))
        for day, content in found.contents.items()
    }
    stamps = {
        "ingest_hash": F.lit(config.ingest_hash).cast("bigint"),
        "carried_hash": F.lit(config.carried_hash).cast("bigint"),
        "content_hash": per_day(found.contents, "bigint"),
    }
    rows, counts = found.cleaned.impressions.withColumns(stamps), found.counts
    impressions = approve(job, "impressions", rows, on_days(plan.days), found.figures, [_balance_check(counts)])
    quarantine = _approve_quarantine(job, found.cleaned.rejected, plan.days)
    companions = quarantine, approve_profiles(job, found.profiles, plan.days)

    job.report(f"writing {counts.rows_kept:,} impressions")
    # A day counts as ingested once `impressions` holds it, so that commit comes last.
    commit_together(companions)
    impressions.commit(published.index.note(plan.days, written))
    job.record.rows_written = counts.rows_kept


def _comparisons(job: Job, plan: Plan, published: Published, found: Examined) -> Iterator[Check]:
    config = job.run.config
    replaced = {day: stamp for day, stamp in published.stamps.items() if day in plan.days}
    kept = {day: profile.rows for day, profile in found.profiles.items()}
    yield from shrink_check(kept, {day: stamp.rows for day, stamp in replaced.items()}, config)
    # A day that is published as it is has been judged, or forced, already.
    unchanged = {day for day, stamp in replaced.items() if stamp.content_hash == found.contents.get(day)}
    if new := {day: profile for day, profile in found.profiles.items() if day not in unchanged}:
        yield from day_checks(new, trailing_profiles(job, plan.days), config)


def _count_suspects(suspects: DataFrame) -> list[int]:
    """The rows, the impressions that they are, and the repeats whose rows name different users."""
    is_shared = F.min(F.xxhash64("user_id")) != F.max(F.xxhash64("user_id"))
    keys = suspects.groupBy(impression_key()).agg(
        F.count("*").alias("rows"), (is_shared & (F.count("user_id") > 1)).alias("shared")
    )
    totals = keys.agg(F.sum("rows"), F.count("*"), F.sum(F.when(F.col("shared"), F.col("rows") - 1)))
    return [total or 0 for total in totals.collect()[0]]


def _count_rejections(rejected: DataFrame) -> Rejections:
    measures = F.count("*").alias("rows"), F.count_if("clicked").alias("clicks"), F.min(RAW).alias("example")
    groups = rejected.groupBy("event_date", F.col(REASONS).alias("reasons")).agg(*measures).collect()
    faults = [group for group in groups if IS_BOT not in group.reasons]
    by_day, bots_by_day, by_reason = Counter[date | None](), Counter[date | None](), Counter[str]()
    for group in groups:
        (bots_by_day if IS_BOT in group.reasons else by_day)[group.event_date] += group.rows
    for group in faults:
        by_reason.update(dict.fromkeys(group.reasons, group.rows))
    example = max(faults, key=lambda group: group.rows).example if faults else ""
    clicks = sum(group.clicks for group in faults)
    return Rejections(by_day, bots_by_day, by_reason, clicks, by_reason[POSITION_IS_ZERO], example)


def _balance_check(counts: Accounting) -> Check:
    unaccounted = counts.rows_read - counts.rows_kept - counts.duplicates - counts.quarantined
    advice = "The logs changed while they were read, or an expression gives different values each time. Run again."
    return Check("rows read but not kept, duplicate or quarantined", unaccounted, 0, 0, advice)


def _approve_quarantine(job: Job, rejected: DataFrame, days: set[date]) -> Approved:
    names = {REASONS: "reasons", RAW: "raw", SOURCE_FILE: "source_file"}
    rows = rejected.select("event_date", *names).withColumnsRenamed(names).hint("rebalance", "event_date")
    replacing = on_days([*days, None])
    return approve(job, "quarantine", rows, replacing, measure_table("quarantine", rows, replacing))


def _record(job: Job, counts: Accounting, rejections: Rejections, figures: Figures) -> None:
    job.record.accounting = counts
    reasons = rejections.by_reason + Counter({IS_BOT: rejections.bots_by_day.total()})
    job.record.details |= {"days": len(figures.by_day), "quarantine_reasons": dict(reasons.most_common())}
    clicks = rejections.clicks + figures.total("clicks")
    if rejections.clicks > job.run.config.checks.max_quarantined_share * clicks:
        job.record.notes.append(
            f"{rejections.clicks / clicks:.1%} of the clicks were quarantined, which lowers the gains."
        )
    if counts.duplicates > _MANY_DUPLICATES * counts.rows_read and not job.run.config.logs.columns.request_id:
        job.record.notes.append(
            "Many rows share a user, item, time and position. If they are separate impressions, map `request_id`."
        )
