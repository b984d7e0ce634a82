"""A section for each bias: how large it is, and what was done."""

from dataclasses import dataclass, field

import numpy as np

from trueup.report.charts import COLOURS, GREY, Figure, band, bars, figure, line, points
from trueup.report.history import History

_PERCENT = {"tickformat": ".0%"}
_BAIT_FACTOR, _BAIT_CLICKS = 0.5, 20


@dataclass(frozen=True)
class Section:
    title: str
    finding: str
    remedy: str = ""
    figures: list[Figure] = field(default_factory=list)


def bias_sections(history: History) -> list[Section]:
    return [each(history) for each in (_position, _duration, _clickbait, _popularity, _single_interest)]


def _position(history: History) -> Section:
    if not (record := history.of_fit("propensity")):
        return Section("Position", history.why_absent("propensity"))
    curves, support = [], []
    for (name, slots), colour in zip(record["chart"].items(), COLOURS, strict=False):
        x, top_rate = slots["position"], slots["click_rate"][0] or 1
        if None not in slots["lower"]:
            curves.append(band(x, slots["lower"], slots["upper"], colour))
        curves.append(line(name, x, slots["propensity"], colour, texts=slots["evidence"]))
        curves.append(line(f"{name}: raw clicks", x, [rate / top_rate for rate in slots["click_rate"]], colour, "dot"))
        support.append(bars(name, x, slots["clicks"], colour, slots["evidence"]))
    name, slots = next(iter(record["chart"].items()))
    at = min(len(slots["position"]), 10) - 1
    interval = f" ({slots['lower'][at]:.0%} to {slots['upper'][at]:.0%})" if slots["lower"][at] is not None else ""
    finding = (
        f"Slot {slots['position'][at]} is looked at {slots['propensity'][at]:.0%} as often as the top{interval}"
        f"{f' in {name}' * (len(record['chart']) > 1)}. "
        f"Raw click rates say {slots['click_rate'][at] / (slots['click_rate'][0] or 1):.0%}."
    )
    kinds = sorted({kind for curve in record["details"]["curves"].values() for kind in curve["evidence"]})
    figures = [
        figure(curves, "Position", "Against the top slot, with 95% intervals"),
        figure(support, "Position", "Clicks that are evidence"),
    ]
    return Section("Position", finding, f"Clicks are weighted by `ipw`. Evidence: {', '.join(kinds)}.", figures)


def _duration(history: History) -> Section:
    if not (record := history.of_fit("duration")):
        return Section("Duration", history.why_absent("duration"))
    chart = record["chart"]
    if len(chart["before"]) < 2:
        return Section("Duration", "The clicks fall in one duration bucket, so there is nothing to compare.")
    x, axis = [f"{seconds:.1f}" for seconds in chart["min_seconds"]], "Duration bucket, from seconds"
    ranks = [
        line("before: among all clicks", x, chart["before"], GREY),
        line("after: in its bucket", x, chart["after"], COLOURS[0]),
    ]
    watched, categories = [bars("mean watch time", x, chart["watch_seconds"], GREY)], {"type": "category", "nticks": 10}
    return Section(
        "Duration",
        f"A click on the longest items gets {chart['watch_seconds'][-1]:,.0f} s, "
        f"and on the shortest {chart['watch_seconds'][0]:,.0f} s.",
        "`watch_quantile` ranks a watch time among items of its length, so its mean is a half at every length.",
        [
            figure(watched, axis, "Seconds", categories),
            figure(ranks, axis, "Mean rank of a watch time", categories, {"range": [0, 1]}),
        ],
    )


def _clickbait(history: History) -> Section:
    if not (record := history.of_fit("frequency")):
        return Section("Clickbait", history.why_absent("frequency"))
    top, groups = record["chart"]["top"], record["chart"]["groups"]
    if not (usual := sum(groups["watch_seconds"]) / sum(groups["positives"])):
        return Section("Clickbait", "Not corrected, since the logs give no watch time.")
    ids, clicks = np.array(top["item_id"]), np.array(top["positives"])
    seconds = np.array(top["watch_seconds"]) / clicks.clip(1)
    is_bait = (seconds < _BAIT_FACTOR * usual) & (clicks >= _BAIT_CLICKS)
    kinds = [("other items", ~is_bait & (clicks > 0), GREY), ("clicked, then left", is_bait, COLOURS[1])]
    traces = [
        points(name, clicks[own].tolist(), seconds[own].tolist(), colour, ids[own]) for name, own, colour in kinds
    ]
    finding = (
        f"{is_bait.sum()} of the {len(ids)} most clicked items hold a viewer for under half the usual {usual:,.0f} s."
    )
    if is_bait.any():
        share = clicks[is_bait].sum() / sum(groups["positives"])
        watched = (clicks * seconds)[is_bait].sum() / sum(groups["watch_seconds"])
        finding += f" They take {share:.0%} of the clicks and {watched:.0%} of the watch time"
        finding += f", led by {', '.join(ids[is_bait][:3])}."
    remedy = "`soft_label` and `sample_weight` make a model predict watch time."
    return Section(
        "Clickbait", finding, remedy, [figure(traces, "Clicks", "Watch seconds a click", {"type": "log", "dtick": 1})]
    )


def _popularity(history: History) -> Section:
    if not (record := history.of_fit("frequency")):
        return Section("Popularity", history.why_absent("frequency"))
    items, clicks = (np.cumsum([0, *record["chart"]["groups"][name]]) for name in ("items", "positives"))
    x, y = (items / items[-1]).tolist(), (clicks / clicks[-1]).tolist()
    traces = [line("these logs", x, y, COLOURS[0]), line("all items alike", [0, 1], [0, 1], GREY, "dot")]
    return Section(
        "Popularity",
        f"The top tenth of {items[-1]:,} items takes {np.interp(0.1, x, y):.0%} of the clicks.",
        "`log_q` keeps in-batch negatives from punishing them for it.",
        [figure(traces, "Items, most clicked first", "Clicks", _PERCENT, _PERCENT)],
    )


def _single_interest(history: History) -> Section:
    if not (record := history.of_fit("interests")):
        return Section("Single interest", history.why_absent("interests"))
    lists = history.of_fit("calibrate")
    mixes = lists["chart"] if lists and lists["chart"] else record["chart"]
    if not mixes:
        return Section("Single interest", "Too few users have interests to compare.")
    ranks, colours = ["1st", "2nd", "3rd", "4th", "later"], [COLOURS[2], GREY, COLOURS[0]]
    traces = [bars(kind, ranks, shares, colour) for (kind, shares), colour in zip(mixes.items(), colours, strict=False)]
    figures = [figure(traces, "A user's genres, favourite first", "Mean share", y=_PERCENT)]
    finding = f"A user's favourite genre is {mixes['interests'][0]:.0%} of their interest, and "
    if not (lists and lists["chart"]):
        remedy = "`trueup calibrate` re-ranks a model's lists to that mix. It has not run for this fit."
        return Section("Single interest", f"{finding}{mixes['shown'][0]:.0%} of what they were shown.", remedy, figures)
    details = lists["details"]
    before, after, steps = details["before"], details["after"], details["trade_off"]
    x, y = ([step[name] for step in steps] for name in ("divergence", "relevance"))
    traces = [
        line("other values of λ", x, y, GREY, texts=[f"λ = {step['lambda']}" for step in steps]),
        {
            **points(f"λ = {after['lambda']}", [after["divergence"]], [after["relevance"]], COLOURS[0]),
            "marker": {"size": 12, "color": COLOURS[0]},
        },
    ]
    remedy = (
        f"Re-ranking makes that {mixes['re-ranked'][0]:.0%}. The KL divergence goes from {before['divergence']:.2f} to "
        f"{after['divergence']:.2f}, "
        f"and a slot's mean relevance from {before['relevance']:.3f} to {after['relevance']:.3f}."
    )
    if sigmoid := details["sigmoid"]:
        remedy += " Platt scaling takes calibration error from {error_before:.3f} to {error_after:.3f}.".format(
            **sigmoid
        )
    figures.append(figure(traces, "KL divergence of genres", "Mean relevance"))
    return Section(
        "Single interest",
        f"{finding}{mixes['by score'][0]:.0%} of the model's top {details['top_k']}.",
        remedy,
        figures,
    )
