"""A finished run, for people and for programs."""

from collections.abc import Callable, Iterator
from typing import Any

from trueup.days import DayRange
from trueup.steps.context import Run
from trueup.steps.demo import Comparison
from trueup.steps.runs import describe_job

Summary = dict[str, Any]

_SHARED_FIELDS = ["run_id", "config_fingerprint"]
_SHOWN_POSITIONS, _SHOWN_SEGMENTS = 10, 8


def summarise(run: Run) -> Summary:
    jobs = [describe_job(run, record) for record in run.records]
    return {
        "status": "succeeded",
        "warehouse": run.config.warehouse or run.config.catalog,
        "first_day": run.first_day,
        "last_day": run.last_day,
        "fit_id": jobs[-1]["fit_id"],
        **{name: jobs[0][name] for name in _SHARED_FIELDS},
        "jobs": [{name: value for name, value in job.items() if name not in _SHARED_FIELDS} for job in jobs],
    }


def summary_text(summary: Summary) -> str:
    lines: list[str] = []
    for job in summary["jobs"]:
        heading = f"{DayRange(job['first_day'], job['last_day'])}, fit {job['fit_id']}"
        if job["fit_id"] and heading not in lines:
            lines.append(heading)
        facts = [f"skipped: {job['message']}"] if job["status"] == "skipped" else list(_FACTS[job["job"]](job))
        labels = [job["job"]] + [""] * len(facts + job["details"]["notes"])
        lines += [f"  {label:<13} {fact}" for label, fact in zip(labels, facts + job["details"]["notes"], strict=False)]
    checks = sum(check["passed"] for job in summary["jobs"] for check in job["checks"])
    return "\n".join([*lines, f"{checks} checks passed. " * bool(checks) + f"The tables are in {summary['warehouse']}"])


def status_text(days: list[Summary]) -> str:
    if not days:
        return "Neither the logs nor the tables hold a day in this range."
    counts = ["log_rows", "impressions", "quarantined", "training_rows"]
    lines = [f"{'day':<11}{'state':<8}" + "".join(f"{name:>15}" for name in counts)]
    for day in days:
        numbers = "".join(f"{day[name]:>15,}" for name in counts)
        lines.append(f"{day['day']} {day['state']:<8}{numbers}  {day['reason']}".rstrip())
    return "\n".join(lines)


def draft_text(draft: Summary) -> str:
    lines = [f"Wrote {draft['config']}.", *(f"  CHECK {doubt}" for doubt in draft["doubts"])]
    if draft["missing"]:
        lines.append(f"No column looks like {' or '.join(draft['missing'])}. Fill that in under `logs.columns`.")
    return "\n".join(
        [*lines, "Then `trueup inspect` says what these logs support, and `trueup run` builds the tables."]
    )


def inspection_text(found: Summary) -> str:
    days = DayRange(found["first_day"], found["last_day"])
    lines = [f"{'A sample of the logs' if found['is_sample'] else 'The logs'}, {days}"]
    lines += [*(f"  {fact}" for fact in _ingest(found)), "", "Corrections"]
    for bias, support in found["corrections"].items():
        first, *rest = support["reason"].splitlines()
        facts = [*rest, *(_propensity({"details": support}) if "curves" in support else [])]
        lines += [
            f"  {bias:<16}{'yes' if support['supported'] else 'no':<5}{first}",
            *(f"    {each}" for each in facts),
        ]
    if found["is_sample"] and "too few click" in found["corrections"]["position"]["reason"]:
        lines.append("  The whole log has more clicks than this sample, and may have enough.")
    lines += ["", "Problems that would stop a run" if found["problems"] else "No check fails on these rows."]
    lines += [f"  {problem}" for problem in found["problems"]]
    notes = found["details"]["notes"]
    return "\n".join([*lines, *["", "Notes"] * bool(notes), *(f"  {note}" for note in notes)])


def comparison_text(comparison: Comparison) -> str:
    table = comparison.table.to_string(index=False, float_format="{:.3f}".format, col_space=9)
    return f"{comparison.title}\n{table}"


def _ingest(job: Summary) -> Iterator[str]:
    parts = "{rows_kept:,} kept + {duplicates:,} duplicates + {quarantined:,} quarantined".format(**job)
    yield f"{job['rows_read']:,} rows read = {parts}"
    for reason, rows in job["details"]["quarantine_reasons"].items():
        yield f"  {rows:,} because {reason}"
    for section, counts in job["details"].get("outcomes", {}).items():
        parts = "{matched:,} matched + {repeated:,} repeated + {unmatched:,} unmatched + {rejected:,} rejected"
        yield f"{section}: {counts['read']:,} events read = {parts.format(**counts)}"


def _propensity(job: Summary) -> Iterator[str]:
    curves = job["details"]["curves"]
    for segment, curve in list(curves.items())[:_SHOWN_SEGMENTS]:
        values = " ".join(f"{value:.2f}" for value in curve["propensity"][:_SHOWN_POSITIONS])
        more = " ..." * (len(curve["propensity"]) > _SHOWN_POSITIONS)
        yield f"{segment}: {values}{more} ({', '.join(curve['evidence'])})"
        yield from (f"  {fact}" for fact in _curve_diagnostics(curve))
    if len(curves) > _SHOWN_SEGMENTS:
        yield f"and {len(curves) - _SHOWN_SEGMENTS} more segments"


def _curve_diagnostics(curve: Summary) -> Iterator[str]:
    for kind, figures in curve.get("kinds", {}).items():
        fact = f"{kind}: standard error {figures['error']:.1%}"
        if figures["difference"]:
            fact += "; {difference:.1%} from this curve, tilted by {standard_errors_apart:.1f} errors".format(**figures)
        yield fact + (f"; not used, since {curve['not_used'][kind]}" if kind in curve["not_used"] else "")
    if drift := curve.get("drift"):
        yield "drift test: {standard_errors:+.1f} standard errors; days used: {days_used}".format(**drift)


def _maintain(job: Summary) -> Iterator[str]:
    yield "{files_merged:,} fewer files; {fits_deleted:,} unused fits deleted".format(**job["details"])
    if oldest_kept := job["details"]["days_deleted_before"]:
        yield f"days before {oldest_kept} deleted"


def _template(text: str) -> Callable[[Summary], Iterator[str]]:
    return lambda job: iter([text.format(**job, **job["details"])])


_FACTS: dict[str, Callable[[Summary], Iterator[str]]] = {
    "ingest": _ingest,
    "maintain": _maintain,
    "propensity": _propensity,
    "duration": _template(
        "{buckets} buckets from {clicks:,} clicks, {clicks_of_unknown_duration:,} of unknown duration"
    ),
    "frequency": _template("{items:,} items, {positives:,} positives"),
    "training-set": _template(
        "{rows_written:,} rows; {clicks:,} clicks weigh as {effective_clicks:,}; "
        "max_ipw removes {share_of_gain_capped:.1%} of the gain"
    ),
}
