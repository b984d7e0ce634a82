"""Each job's lines in a summary."""

from collections.abc import Callable, Iterator
from typing import Any

Summary = dict[str, Any]

_SHOWN_POSITIONS, _SHOWN_SEGMENTS = 10, 8


def facts_of(job: Summary) -> Iterator[str]:
    return _FACTS[job["job"]](job)


def ingest_facts(job: Summary) -> Iterator[str]:
    parts = "{rows_kept:,} kept + {duplicates:,} duplicates + {quarantined:,} quarantined".format(**job)
    yield f"{job['rows_read']:,} rows read = {parts}"
    for reason, rows in job["details"]["quarantine_reasons"].items():
        yield f"  {rows:,} because {reason}"
    for section, counts in job["details"].get("outcomes", {}).items():
        parts = "{matched:,} matched + {repeated:,} repeated + {unmatched:,} unmatched + {rejected:,} rejected"
        yield f"{section}: {counts['read']:,} events read = {parts.format(**counts)}"


def curve_facts(job: Summary) -> Iterator[str]:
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


def _export(job: Summary) -> Iterator[str]:
    yield "{target} for {trainer}, in {out}".format(**job["details"])
    for part, days in job["details"]["days"].items():
        yield f"{part}: {job['details']['rows'][part]:,} rows of {days}"


def _evaluate(job: Summary) -> Iterator[str]:
    yield "trained on {train}, tested on {test}. A lift of 1 is a random order".format(**job["details"]["days"])
    for each in job["details"]["comparisons"]:
        yield "{bias}: {labels}, judged by {judge}".format(**each)
        if "change" in each:
            lifts = ("{:.3f} ({:.3f} to {:.3f})".format(*each[name]) for name in ("before", "after", "change"))
            yield "  lift before {}, after {}, change {}".format(*lifts)
        yield f"  {each['verdict']}" + (f" ({each['caveat']})" if each.get("caveat") else "")


def _calibrate(job: Summary) -> Iterator[str]:
    details = job["details"]
    yield "{users:,} users, {users_with_interests:,} of them with interests; {scores_read:,} scores".format(**details)
    if sigmoid := details["sigmoid"]:
        fact = "calibration error {error_before:.4f} before and {error_after:.4f} after, on {rows:,} labels"
        yield fact.format(**sigmoid) + f"; {details['genre_sigmoids']} genres have their own" * bool(
            details["genre_sigmoids"]
        )
    if details["users_with_interests"]:
        before, after = details["before"], details["after"]
        change = f"{before['divergence']:.3f} before and {after['divergence']:.3f} after"
        yield f"KL@{details['top_k']} {change}, at lambda {after['lambda']}"
        yield f"mean relevance {before['relevance']:.4f} before and {after['relevance']:.4f} after"
    steps = [step for step in details.get("trade_off", []) if step["users"]]
    for label, name in {"lambda": "lambda", "KL": "divergence", "relevance": "relevance"}.items() if steps else ():
        yield f"  {label:<10}" + " ".join(f"{step[name]:6.3f}" for step in steps)


def _template(text: str) -> Callable[[Summary], Iterator[str]]:
    return lambda job: iter([text.format(**job, **job["details"])])


_FACTS: dict[str, Callable[[Summary], Iterator[str]]] = {
    "ingest": ingest_facts,
    "maintain": _maintain,
    "export": _export,
    "evaluate": _evaluate,
    "calibrate": _calibrate,
    "interests": _template("{users:,} users; {untagged_share:.1%} of the gain is on items with no genre"),
    "propensity": curve_facts,
    "duration": _template(
        "{buckets} buckets from {clicks:,} clicks, {clicks_of_unknown_duration:,} of unknown duration"
    ),
    "frequency": _template("{items:,} items, {positives:,} positives"),
    "training-set": _template(
        "{rows_written:,} rows; {clicks:,} clicks weigh as {effective_clicks:,}; "
        "max_ipw removes {share_of_gain_capped:.1%} of the gain"
    ),
}
