"""Puts the report's page together."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from trueup.days import DayRange
from trueup.report.biases import bias_sections
from trueup.report.charts import COLOURS, Figure, figure, line
from trueup.report.history import History

_MAX_FAILURES = 5


def render(history: History) -> str:
    pages = Environment(loader=PackageLoader("trueup.report", ""), autoescape=True, undefined=StrictUndefined)
    pages.filters["number"] = _number
    jobs = history.jobs
    checks = [check for job in jobs for check in job["checks"]]
    return pages.get_template("page.html").render(
        built=history.built,
        days=DayRange(history.built["first_day"], history.built["last_day"]),
        sections=bias_sections(history),
        ingest=history.ingest,
        checks=checks,
        failed=[check for check in checks if not check["passed"]],
        notes=[note for job in jobs for note in job["details"]["notes"]],
        failures=history.later_failures[:_MAX_FAILURES],
        drift=_drift(history),
        evaluation=history.latest("evaluate"),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
    )


def _drift(history: History) -> list[Figure]:
    """Of a day's fits, the newest stands for it."""
    curves, weights = (
        {str(each["last_day"]): each for each in history.succeeded(job)[::-1]} for job in ("propensity", "training-set")
    )
    figures, days = [], {"type": "category", "nticks": 8}
    if len(curves) > 1 and (newest := history.of_fit("propensity")):
        segment, slots = next(iter(newest["chart"].items()))
        fits = [each["chart"].get(segment, {"position": [], "propensity": []}) for each in curves.values()]
        by_slot = [dict(zip(fit["position"], fit["propensity"], strict=True)) for fit in fits]
        shown = sorted({slots["position"][min(at, len(slots["position"]) - 1)] for at in (1, 4, 9)})
        traces = [
            line(f"{segment}, slot {slot}", curves, [fit.get(slot) for fit in by_slot], colour)
            for slot, colour in zip(shown, COLOURS, strict=False)
        ]
        figures.append(figure(traces, "Fit", "Propensity", days))
    if len(weights) > 1:
        shares = [each["details"]["effective_clicks"] / max(each["details"]["clicks"], 1) for each in weights.values()]
        figures.append(
            figure([line("effective share of the clicks", weights, shares, COLOURS[0])], "Fit", "Share", days)
        )
    return figures


def _number(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}" if isinstance(value, float) else str(value or "")
