"""The `ingest` job: logs to `impressions` and `quarantine`."""

from collections import Counter
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check, Figures
from trueup.checks.ingest import (
    Rejections,
    emptiness_check,
    erasure_check,
    impression_checks,
    impression_measures,
    quarantine_checks,
)
from trueup.frames import SOURCE_FILE, as_lookup, on_days, per_day
from trueup.hashing import fingerprint
from trueup.steps.context import Accounting, Job
from trueup.steps.ingest_plan import Plan
from trueup.steps.logs import open_catalogue
from trueup.steps.publish import Approved, approve, enforce, measure_table
from trueup.steps.window import Published
from trueup.transforms.catalogue import fill_durations
from trueup.transforms.duplicates import SUSPECT, impression_key, mark_suspects, most_engaged, repeated_slots, row_hash
from trueup.transforms.mapping import IS_BOT, POSITION_IS_ZERO, RAW, REASONS, REJECTED

_HELPERS = [REJECTED, REASONS, RAW, SOURCE_FILE, SUSPECT]


def ingest(job: Job, plan: Plan, published: Published) -> None:
    config = job.run.config
    read = {day: rows for day, rows in plan.logs.rows_by_day.items() if day is None or day in plan.days}
    job.report(f"checking {sum(read.values()):,} rows of {len(plan.days)} day{'s' * (len(plan.days) > 1)}")
    plain, suspects, rejected = _sort_rows(job, plan.logs.rows.where(on_days([*plan.days, None])))
    rejections = _count_rejections(rejected)
    suspect_rows, suspect_keys = suspects.agg(F.count("*"), F.count_distinct(impression_key())).collect()[0]

    rows = plain.unionByName(most_engaged(suspects))
    if catalogue := config.catalogue:
        rows = fill_durations(rows, open_catalogue(job, catalogue))
    replacing = on_days(plan.days)
    figures = measure_table("impressions", rows, replacing, {**impression_measures(), **_content_measures(rows)})
    quarantined = rejections.by_day.total() + rejections.bots_by_day.total()
    counts = Accounting(sum(read.values()), figures.total("rows"), suspect_rows - suspect_keys, quarantined)
    _record(job, counts, rejections, figures)

    share_of_log = counts.rows_read / plan.logs.count_whole_log() if None in read else 1.0
    emptied = (plan.days & published.stamps.keys()) - figures.by_day.keys()
    checks = [
        *impression_checks(figures, rejections, config),
        *quarantine_checks(read, rejections, share_of_log, config),
    ]
    enforce(job, "impressions", [*checks, erasure_check(emptied), emptiness_check(counts.rows_kept)])
    impressions = approve(
        job, "impressions", _stamped(job, rows, figures), replacing, figures, [_balance_check(counts)]
    )
    quarantine = _approve_quarantine(job, rejected, plan.days)

    job.report(f"writing {counts.rows_kept:,} impressions")
    # A day counts as ingested once `impressions` holds it, so that commit comes last.
    quarantine.commit()
    impressions.commit()
    job.record.rows_written = counts.rows_kept


def _sort_rows(job: Job, rows: DataFrame) -> tuple[DataFrame, DataFrame, DataFrame]:
    """Plain rows, possible duplicates and rejected rows. Only the last two, which are few, are cached."""
    is_rejected, is_suspect = F.col(REJECTED), F.col(SUSPECT)
    repeated = job.run.cache(repeated_slots(rows))
    marked = mark_suspects(rows, as_lookup(repeated, repeated.count()))
    set_aside = job.run.cache(marked.where(is_rejected | is_suspect))
    return (
        marked.where(~is_rejected & ~is_suspect).drop(*_HELPERS),
        set_aside.where(~is_rejected).drop(*_HELPERS),
        set_aside.where(is_rejected),
    )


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


def _content_measures(rows: DataFrame) -> dict[str, Column]:
    """Two summaries of the rows' hashes that do not depend on their order."""
    hashes = row_hash(rows, sorted(rows.columns))
    return {"hash xor": F.bit_xor(hashes), "hash sum": F.sum(F.shiftright(hashes, 36))}


def _stamped(job: Job, rows: DataFrame, figures: Figures) -> DataFrame:
    contents = {day: fingerprint(each["hash xor"], each["hash sum"]) for day, each in figures.by_day.items() if day}
    stamps = {
        "ingest_hash": F.lit(job.run.config.ingest_hash).cast("bigint"),
        "content_hash": per_day(contents, "bigint"),
    }
    return rows.withColumns(stamps)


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
    job.record.details = {"days": len(figures.by_day), "quarantine_reasons": dict(reasons.most_common())}
    clicks = rejections.clicks + figures.total("clicks")
    if rejections.clicks > job.run.config.checks.max_quarantined_share * clicks:
        job.record.notes.append(
            f"{rejections.clicks / clicks:.1%} of the clicks were quarantined, which lowers the gains."
        )
