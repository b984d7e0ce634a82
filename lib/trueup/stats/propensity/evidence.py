"""Chooses, for one segment, the most trustworthy evidence that is precise enough."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from trueup.stats.propensity.balance import estimate_curve
from trueup.stats.propensity.counts import Floats, only, total
from trueup.stats.propensity.curve import Curve, Estimate, Unidentified
from trueup.stats.propensity.published import PUBLISHED_METHODS, published_curve
from trueup.stats.propensity.rollout import AcrossDays

# Relative standard errors. Past the last, a weight could easily be wrong by a factor of two.
_PRECISE_ERROR, _MAX_ERROR = 0.05, 0.4
# Less trustworthy evidence must cut the error to this share.
_WORTHWHILE_ERROR_SHARE = 0.75
# Personalised search biases a curve by about half, so a tenth of the evidence from it moves the curve by 5% at most.
_MAX_UNEXPLAINED_SHARE = 0.1
# In standard errors. Near the second, the bias from drift starts to cost as much as the days that are given up.
MAX_DISAGREEMENT, _MAX_DRIFT = 3.0, 2.5

_FEEDBACK = "A ranker that learns from its own clicks moves the lucky items, which would pass for position bias"


@dataclass
class Evidence:
    """One segment's counts. `across_days` costs a pass over the window, so it is called only when needed."""

    counts: pd.DataFrame
    across_days: Callable[[], AcrossDays | None]
    impressions: Floats
    method: str
    obstacles: dict[str, str] = field(default_factory=dict)
    _estimates: list[Estimate] = field(default_factory=list)
    _drift: dict[str, Any] | None = None

    def best(self) -> Estimate | None:
        if self.method in PUBLISHED_METHODS:
            curve = self._curve(self.method, lambda: published_curve(self.method, self.counts, self.impressions))
            return self._preferred(None, curve)
        chosen = None
        if self.method != "harvest":
            chosen = self._preferred(chosen, self._from_flows("randomized", only(self.counts, "randomized")))
        if self.method != "randomized":
            chosen = self._preferred(chosen, self._concurrent())
            if not _is_precise(chosen):
                chosen = self._preferred(chosen, self._rollout())
        return chosen

    def diagnostics(self, used: Curve) -> dict[str, Any]:
        """Each kind of evidence against the curve that is used."""
        kinds = {
            estimate.evidence: {
                "error": round(estimate.curve.typical_error, 4),
                "difference": round(used.distance(estimate.curve), 4),
                "standard_errors_apart": round(used.disagreement(estimate.curve), 2),
            }
            for estimate in self._estimates
        }
        return {"kinds": kinds, "not_used": self.obstacles, "drift": self._drift}

    def _preferred(self, chosen: Estimate | None, new: Iterator[Estimate]) -> Estimate | None:
        for estimate in new:
            error = estimate.curve.typical_error
            if obstacle := self._obstacle(estimate.curve):
                self.obstacles[estimate.evidence] = obstacle
            elif chosen is None or (
                not _is_precise(chosen) and error < _WORTHWHILE_ERROR_SHARE * chosen.curve.typical_error
            ):
                chosen = estimate
            self._estimates.append(estimate)
        return chosen

    def _obstacle(self, curve: Curve) -> str | None:
        # Evidence that is too thin or too narrow to use can still contradict.
        for earlier in self._estimates:
            if (apart := earlier.curve.disagreement(curve)) > MAX_DISAGREEMENT:
                return f"it is {apart:.1f} standard errors from the {earlier.evidence} curve, which is more trustworthy"
        if curve.missing_positions:
            return f"positions {curve.missing_positions} exchange too few clicked items with the others"
        if curve.typical_error > _MAX_ERROR:
            return f"too few clicks: the curve's standard error is {curve.typical_error:.0%}"
        return None

    def _concurrent(self) -> Iterator[Estimate]:
        flows = only(self.counts, "across_versions", "within_version")
        # Whatever reorders a version's own lists also reorders those of two versions, in proportion to such pairs.
        same_version = max(total(self.counts, "same_version_rows"), 1) / total(self.counts, "impressions")
        unexplained = min(total(flows, "within_version") / same_version / max(flows.amount.sum(), 1), 1)
        if self.method == "auto" and unexplained > _MAX_UNEXPLAINED_SHARE:
            self.obstacles["concurrent"] = (
                f"{unexplained:.0%} of it comes from a version ordering one context differently within a day, which "
                "may be personalisation (if the order does not depend on the user, set `position.method: harvest`)"
            )
        else:
            yield from self._from_flows("concurrent", flows)

    def _rollout(self) -> Iterator[Estimate]:
        counts = self.across_days()
        if counts is None or counts.flows.empty:
            return
        reordered = total(counts.flows, "reordered") / max(only(counts.flows, "reordered", "rollout").amount.sum(), 1)
        if counts.retrained_segments:
            self.obstacles["rollout"] = f"the version changes every day or two. {_FEEDBACK}"
        elif reordered > _MAX_UNEXPLAINED_SHARE:
            self.obstacles["rollout"] = f"{reordered:.0%} of it is one version changing its own order. {_FEEDBACK}"
        else:
            drifts = abs(counts.drift) > _MAX_DRIFT
            self._drift = {"standard_errors": counts.drift, "days_used": "next to a switch" if drifts else "all"}
            yield from self._from_flows("rollout", only(counts.flows, "near_switch" if drifts else "rollout"))

    def _from_flows(self, kind: str, flows: pd.DataFrame) -> Iterator[Estimate]:
        return self._curve(kind, lambda: estimate_curve(flows, self.impressions))

    def _curve(self, kind: str, estimate: Callable[[], Curve]) -> Iterator[Estimate]:
        try:
            yield Estimate(kind, estimate())
        except Unidentified as obstacle:
            self.obstacles[kind] = str(obstacle)


def _is_precise(estimate: Estimate | None) -> bool:
    return estimate is not None and estimate.curve.typical_error <= _PRECISE_ERROR
