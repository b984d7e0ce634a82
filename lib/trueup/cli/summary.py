"""A finished run, for people and for programs."""

from collections.abc import Callable, Iterator
from typing import Any

from trueup.steps.context import Run
from trueup.steps.demo import Comparison
from trueup.steps.runs import describe_job

Summary = dict[str, Any]

_SHARED_FIELDS = ["run_id", "first_day", "last_day", "fit_id", "config_fingerprint"]
_SHOWN_POSITIONS, _SHOWN_SEGMENTS = 10, 8


def summarise(run: Run) -> Summary:
    jobs = [describe_job(run, record) for record in run.records]
    return {
        "status": "succeeded",
        "warehouse": run.config.warehouse,
        **{name: jobs[0][name] for name in _SHARED_FIELDS},
        "jobs": [{name: value for name, value in job.items() if name not in _SHARED_FIELDS} for job in jobs],
    }


def summary_text(summary: Summary) -> str:
    lines = [f"{summary['first_day']} to {summary['last_day']}, fit {summary['fit_id']}"]
    for job in summary["jobs"]:
        facts = [f"skipped: {job['message']}"] if job["status"] == "skipped" else list(_FACTS[job["job"]](job))
        labels = [job["job"]] + [""] * len(facts + job["details"]["notes"])
        lines += [f"  {label:<13} {fact}" for label, fact in zip(labels, facts + job["details"]["notes"], strict=False)]
    checks = sum(len(job["checks"]) for job in summary["jobs"])
    return "\n".join([*lines, f"{checks} checks passed. The tables are in {summary['warehouse']}"])


def comparison_text(comparison: Comparison) -> str:
    table = comparison.table.to_string(index=False, float_format="{:.3f}".format, col_space=9)
    return f"{comparison.title}\n{table}"


def _ingest(job: Summary) -> Iterator[str]:
    parts = "{rows_kept:,} kept + {duplicates:,} duplicates + {quarantined:,} quarantined".format(**job)
    yield f"{job['rows_read']:,} rows read = {parts}"
    for reason, rows in job["details"]["quarantine_reasons"].items():
        yield f"  {rows:,} because {reason}"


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


def _template(text: str) -> Callable[[Summary], Iterator[str]]:
    return lambda job: iter([text.format(**job, **job["details"])])


_FACTS: dict[str, Callable[[Summary], Iterator[str]]] = {
    "ingest": _ingest,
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
