"""A position curve for each segment, or a refusal."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from trueup.errors import Refusal
from trueup.stats.evidence import MAX_DISAGREEMENT, Estimate, Evidence
from trueup.stats.thin_positions import Floats

_Z_95 = 1.96
# A segment whose own curve has a larger error takes the pooled curve, unless its own clicks contradict it.
_THIN_SEGMENT_ERROR = 0.15
# A segment above both is not thin, so other segments' curves are no answer for it.
_LARGE_SEGMENT_SHARE, _LARGE_SEGMENT_CLICKS = 0.1, 1_000
_CUT_LISTS_SHARE, _CUT_LISTS_SAMPLE = 0.95, 20
_NOTABLE_VERSION_SHARE = 0.02

_WAYS_OUT = (
    "To go on, do one of these:\n"
    "  - shuffle a small share of the lists, and map `randomized`\n"
    "  - run two rankers on the same queries, and map `context` and `ranker_version`\n"
    "  - set `position.method: given` with a `curve` measured elsewhere, or `none` to leave position uncorrected"
)


def fit_curves(
    counts: pd.DataFrame, rollout_counts: Callable[[], pd.DataFrame], method: str, mapped: Collection[str]
) -> pd.DataFrame:
    """The rows of `propensities`, from `daily_position_counts` summed over the window."""
    rollout_counts = cache(rollout_counts)
    _refuse_cut_lists(counts)
    curves = []
    for segment, own_counts in counts.groupby("segment"):
        impressions = _by_position(own_counts, "impressions")
        if len(impressions) == 1:
            curves.append(_table(segment, np.ones(1), "given"))
            continue
        own = Evidence(own_counts, _of_segment(rollout_counts, segment), impressions, method)
        estimate = own.best()
        if len(own_counts) < len(counts) and _is_thin(estimate, own_counts, counts):
            estimate = _borrowed(estimate, Evidence(counts, rollout_counts, impressions, method).best())
        if estimate is None:
            raise Refusal(_explain(segment, own.obstacles, mapped))
        curves.append(_estimated_table(segment, estimate))
    return pd.concat(curves, ignore_index=True)


def given_curves(counts: pd.DataFrame, curve: Sequence[float]) -> pd.DataFrame:
    deepest = int(counts.position.max())
    if deepest > len(curve):
        raise Refusal(
            f"`position.curve` has {len(curve)} values, and the logs reach position {deepest}. Extend the curve."
        )
    propensity = np.array(curve) / curve[0]
    return pd.concat(
        [_table(segment, propensity, "given") for segment in sorted(set(counts.segment))], ignore_index=True
    )


def versions_took_turns(totals: pd.DataFrame) -> bool:
    """Whether a ranker version started late or ended early. `totals` counts impressions by day and version."""
    versions = totals.groupby("ranker_version").agg(
        first=("event_date", "min"), last=("event_date", "max"), impressions=("impressions", "sum")
    )
    notable = versions[versions.impressions >= _NOTABLE_VERSION_SHARE * versions.impressions.sum()]
    return bool(notable["first"].nunique() > 1 or notable["last"].nunique() > 1)


def _of_segment(counts: Callable[[], pd.DataFrame], segment: str) -> Callable[[], pd.DataFrame]:
    def select() -> pd.DataFrame:
        every = counts()
        return every[every.segment == segment]

    return select


def _total(counts: pd.DataFrame, measure: str) -> int:
    return int(counts.amount[counts.measure == measure].sum())


def _by_position(counts: pd.DataFrame, measure: str) -> Floats:
    rows = counts[counts.measure == measure]
    return np.bincount(rows.position - 1, rows.amount).astype(np.float64)


def _refuse_cut_lists(counts: pd.DataFrame) -> None:
    for segment, own in counts.groupby("segment"):
        lists, ending_in_click = _total(own, "clicked_lists"), _total(own, "lists_ending_in_click")
        if lists >= _CUT_LISTS_SAMPLE and ending_in_click > _CUT_LISTS_SHARE * lists:
            raise Refusal(
                f"{ending_in_click / lists:.0%} of the lists with a click{_in_segment(segment)} end in a click, so "
                "rows seem to be logged only down to the last click. No position curve can come from such lists. "
                "Log every row that was served, or set `position.method: given` or `none`."
            )


def _is_thin(estimate: Estimate | None, own_counts: pd.DataFrame, counts: pd.DataFrame) -> bool:
    if estimate:
        return estimate.curve.typical_error > _THIN_SEGMENT_ERROR
    share = _total(own_counts, "impressions") / _total(counts, "impressions")
    return share < _LARGE_SEGMENT_SHARE or _total(own_counts, "clicks") < _LARGE_SEGMENT_CLICKS


def _borrowed(own: Estimate | None, pooled: Estimate | None) -> Estimate | None:
    if pooled is None or (own and own.curve.disagreement(pooled.curve) > MAX_DISAGREEMENT):
        return own
    return Estimate("pooled", pooled.curve)


def _estimated_table(segment: str, estimate: Estimate) -> pd.DataFrame:
    curve = estimate.curve
    propensity, margin = np.exp(curve.log_propensity), np.exp(_Z_95 * curve.log_errors)
    evidence = np.where(curve.is_measured | (estimate.evidence == "pooled"), estimate.evidence, "interpolated")
    return _table(segment, propensity, evidence).assign(lower=propensity / margin, upper=propensity * margin)


def _table(segment: str, propensity: Floats, evidence: object) -> pd.DataFrame:
    positions = np.arange(1, len(propensity) + 1)
    columns = {"segment": segment, "position": positions, "propensity": propensity, "evidence": evidence}
    return pd.DataFrame(columns).assign(lower=np.nan, upper=np.nan)


def _in_segment(segment: str) -> str:
    return "" if segment == "all" else f" in segment `{segment}`"


def _explain(segment: str, obstacles: Mapping[str, str], mapped: Collection[str]) -> str:
    causes = dict(obstacles)
    if "randomized" in causes and "randomized" not in mapped:
        causes["randomized"] = "`randomized` is not mapped"
    if "concurrent" in causes and "context" not in mapped:
        causes["concurrent"] = (
            "`context` is not mapped, and in a personalised feed an item's position reflects its relevance"
        )
    sources = {
        "randomized": "Shuffled traffic",
        "concurrent": "Rankers side by side",
        "rollout": "One ranker after another",
    }
    lines = [f"  {sources[kind]}: {cause}." for kind, cause in causes.items()]
    share_a_curve = [] if segment == "all" else ["  - unmap `segment`, if all segments may share one curve"]
    return "\n".join(
        [f"These logs cannot identify the position curve{_in_segment(segment)}.", *lines, _WAYS_OUT, *share_a_curve]
    )
