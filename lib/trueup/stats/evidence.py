"""Chooses, for one segment, the most trustworthy evidence that is precise enough."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from trueup.stats.curve import Curve, Unidentified, estimate_curve
from trueup.stats.thin_positions import Floats

# Relative standard errors. Past the last, a weight could easily be wrong by a factor of two.
PRECISE_ERROR = 0.03
MAX_ERROR = 0.4
# Personalised search biases a curve by about half, so a tenth of the evidence from it moves the curve by 5% at most.
_MAX_UNEXPLAINED_SHARE = 0.1
# In standard errors. Suspecting drift wrongly costs little, so its test is the keener one.
MAX_DISAGREEMENT = 3.0
_MAX_DRIFT = 2.0


@dataclass(frozen=True)
class Estimate:
    evidence: str
    curve: Curve


@dataclass
class Evidence:
    """One segment's counts. `rollout_counts` costs a pass over the window, so it is called only when needed."""

    counts: pd.DataFrame
    rollout_counts: Callable[[], pd.DataFrame]
    impressions: Floats
    method: str
    obstacles: dict[str, str] = field(default_factory=dict)

    def best(self) -> Estimate | None:
        """A less trustworthy kind wins only if it is more precise and agrees with every kind above it."""
        sound: list[Estimate] = []
        for estimate in self._estimates():
            if all(earlier.curve.disagreement(estimate.curve) <= MAX_DISAGREEMENT for earlier in sound):
                sound.append(estimate)
                if estimate.curve.typical_error <= PRECISE_ERROR:
                    break
            else:
                self.obstacles[estimate.evidence] = "it contradicts more trustworthy evidence"
        for estimate in sound:
            if estimate.curve.typical_error > MAX_ERROR:
                error = estimate.curve.typical_error
                self.obstacles[estimate.evidence] = f"too few clicks: the curve's standard error is {error:.0%}"
        usable = [estimate for estimate in sound if estimate.curve.typical_error <= MAX_ERROR]
        return min(usable, key=lambda estimate: estimate.curve.typical_error, default=None)

    def _estimates(self) -> Iterator[Estimate]:
        if self.method != "harvest":
            yield from self._estimate("randomized", _only(self.counts, "randomized"))
        if self.method != "randomized":
            yield from self._harvest("concurrent", _only(self.counts, "across_versions", "within_version"))
            yield from self._rollout()

    def _rollout(self) -> Iterator[Estimate]:
        """All the days are used only if they agree with the days next to the switch, where relevance held still."""
        counts = self.rollout_counts()
        if counts.empty:
            return
        flows = pd.concat([_only(counts, "rollout"), _only(self.counts, "within_version")])
        if self._is_personalised("rollout", flows):
            return
        for near in self._estimate("rollout", _only(counts, "near_switch")):
            whole = self._estimate("rollout", _only(counts, "rollout"))
            yield next((each for each in whole if near.curve.disagreement(each.curve) <= _MAX_DRIFT), near)

    def _harvest(self, kind: str, flows: pd.DataFrame) -> Iterator[Estimate]:
        if not self._is_personalised(kind, flows):
            yield from self._estimate(kind, flows)

    def _is_personalised(self, kind: str, flows: pd.DataFrame) -> bool:
        unexplained = _only(flows, "within_version").amount.sum() / max(flows.amount.sum(), 1)
        if self.method == "harvest" or unexplained <= _MAX_UNEXPLAINED_SHARE:
            return False
        self.obstacles[kind] = (
            f"{unexplained:.0%} of it is one ranker version ordering one context differently within a day, "
            "which may be personalisation (if the order does not depend on the user, set `position.method: harvest`)"
        )
        return True

    def _estimate(self, kind: str, flows: pd.DataFrame) -> Iterator[Estimate]:
        try:
            yield Estimate(kind, estimate_curve(flows, self.impressions))
        except Unidentified as obstacle:
            self.obstacles[kind] = str(obstacle)


def _only(counts: pd.DataFrame, *measures: str) -> pd.DataFrame:
    return counts[counts.measure.isin(measures)]
