"""Why there is no curve, and the ways out."""

from collections.abc import Collection, Mapping

from trueup.config import Position
from trueup.errors import Refusal
from trueup.stats.propensity.balance import NOTHING_MOVED

_SOURCES = {
    "randomized": "Shuffled or swapped traffic",
    "concurrent": "Rankers side by side",
    "rollout": "One ranker after another",
}
_WAYS_OUT = [
    "To go on, do one of these:",
    "  - shuffle a small share of the lists and map `randomized`, or swap items at random and map `original_position`",
    "  - run two rankers on the same queries, and map `context` and `ranker_version`",
    "  - set `position.method: given` with a `curve` measured elsewhere, or `none` to leave position uncorrected",
]


def cut_lists(segment: str, share: float) -> Refusal:
    return Refusal(
        f"{share:.0%} of the lists with a click{_in_segment(segment)} stop early at a click, so rows seem to be "
        "logged only down to the last click. No position curve can come from such lists. "
        "Log every row that was served, or set `position.method: given` or `none`."
    )


def unidentified(segment: str, obstacles: Mapping[str, str], settings: Position, mapped: Collection[str]) -> Refusal:
    causes = dict(obstacles)
    if "randomized" in causes and "randomized" not in mapped and "original_position" not in mapped:
        causes["randomized"] = "neither `randomized` nor `original_position` is mapped"
    if "concurrent" in causes and "context" not in mapped:
        causes["concurrent"] = "`context` is not mapped, and in a personalised feed position reflects relevance"
    elif causes.get("concurrent") == NOTHING_MOVED:
        causes["concurrent"] += " on one day, as with one fixed ranker"
    if "concurrent" in causes and "context" in mapped and "ranker_version" not in mapped:
        causes["concurrent"] += ". `ranker_version` is not mapped"
    lines = [
        f"These logs cannot identify the position curve{_in_segment(segment)}.",
        *(f"  {_SOURCES.get(kind, f'`{kind}`')}: {cause}." for kind, cause in causes.items()),
        f"  Earlier fits: none of the last {settings.max_carry_days} days (`position.max_carry_days`) "
        "measured these positions.",
        *_WAYS_OUT,
    ]
    share_a_curve = [] if segment == "all" else ["  - unmap `segment`, if all segments may share one curve"]
    return Refusal("\n".join([*lines, *share_a_curve]))


def _in_segment(segment: str) -> str:
    return "" if segment == "all" else f" in segment `{segment}`"
