"""A finished run, for people and for programs."""

from typing import Any

from trueup.cli.facts import curve_facts, facts_of, ingest_facts
from trueup.days import DayRange
from trueup.steps.context import Run
from trueup.steps.demo import Comparison
from trueup.steps.runs import describe_job

Summary = dict[str, Any]

_SHARED_FIELDS = ["run_id", "config_fingerprint"]


def summarise(run: Run) -> Summary:
    jobs = [describe_job(run, record) for record in run.records]
    return {
        "status": "succeeded",
        "warehouse": run.config.warehouse or run.config.catalog,
        "first_day": run.first_day,
        "last_day": run.last_day,
        "report": run.report,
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
        facts = [f"skipped: {job['message']}"] if job["status"] == "skipped" else list(facts_of(job))
        labels = [job["job"]] + [""] * len(facts + job["details"]["notes"])
        lines += [f"  {label:<13} {fact}" for label, fact in zip(labels, facts + job["details"]["notes"], strict=False)]
    checks = sum(check["passed"] for job in summary["jobs"] for check in job["checks"])
    lines.append(f"{checks} checks passed. " * bool(checks) + f"The tables are in {summary['warehouse']}")
    return "\n".join(lines + [f"The report is {summary['report']}"] * bool(summary["report"]))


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
    lines += [*(f"  {fact}" for fact in ingest_facts(found)), "", "Corrections"]
    for bias, support in found["corrections"].items():
        first, *rest = support["reason"].splitlines()
        facts = [*rest, *(curve_facts({"details": support}) if "curves" in support else [])]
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
