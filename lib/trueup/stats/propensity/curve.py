"""A position curve with its errors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trueup.stats.propensity.counts import BAND_OF_POSITION, Flags, Floats, Ints
from trueup.stats.propensity.thin_positions import spread_over_positions

Z_95 = 1.96
# Past this share of impressions in slots that exchange no items, a curve would be mostly a guess.
_MAX_UNCOVERED_SHARE = 1 / 3


class Unidentified(Exception):
    """The counts cannot give a curve. The message completes "no curve, because ..."."""


@dataclass(frozen=True)
class Curve:
    """Arrays are indexed by position - 1. A covered position has evidence, alone or with its neighbours."""

    log_propensity: Floats
    covariance: Floats
    is_covered: Flags
    stands_alone: Flags
    clicks: Floats
    impressions: Floats

    @classmethod
    def from_groups(
        cls, log_ratio: Floats, covariance: Floats, group_of: Ints, support: Floats, clicks: Floats, impressions: Floats
    ) -> Self:
        """From each group's ratio to the curve 1/position. `support` weighs the positions within a group."""
        top = first_shown(impressions)
        log_curve, curve_covariance, stands_alone = spread_over_positions(log_ratio, covariance, group_of, support, top)
        return cls(log_curve, curve_covariance, group_of >= 0, stands_alone, clicks, impressions).shown_as(impressions)

    def shown_as(self, impressions: Floats) -> Self:
        """The same curve for traffic that reaches no deeper."""
        shown = slice(len(impressions))
        arrays = (self.log_propensity[shown], self.covariance[shown, shown], self.is_covered[shown])
        return type(self)(*arrays, self.stands_alone[shown], self.clicks[shown], impressions)

    def with_doubt_of_steepness(self, share: float) -> Self:
        return replace(self, covariance=self.covariance + np.outer(self.log_propensity, self.log_propensity) * share**2)

    @property
    def log_errors(self) -> Floats:
        return np.asarray(np.sqrt(np.diag(self.covariance).clip(0)))

    @property
    def typical_error(self) -> float:
        """The relative standard error of an ordinary impression's propensity, below the top."""
        return self._root_mean_square(self.log_errors)

    @property
    def missing_positions(self) -> str | None:
        """The positions with no evidence, where they hold too much of the traffic to be read off a line."""
        missing = ~self.is_covered & (self.impressions > 0)
        is_much = self.impressions[missing].sum() > _MAX_UNCOVERED_SHARE * self.impressions.sum()
        return listed(missing) if is_much else None

    def disagreement(self, other: Curve) -> float:
        """In standard errors, how much steeper one curve is where both are covered. Every known trap tilts a curve."""
        weights = self.impressions * (self.is_covered & other.is_covered)
        if np.count_nonzero(weights) < 2:
            return 0.0
        log_position = np.log(np.arange(1, len(weights) + 1))
        tilt = weights * (log_position - np.average(log_position, weights=weights))
        gap = tilt @ (self.log_propensity - other.log_propensity)
        return float(abs(gap) / np.sqrt(tilt @ (self.covariance + other.covariance) @ tilt))

    def distance(self, other: Curve) -> float:
        """The root mean square of the two curves' relative difference, below the top."""
        return self._root_mean_square(np.expm1(other.log_propensity - self.log_propensity))

    def _root_mean_square(self, values: Floats) -> float:
        below_top = slice(first_shown(self.impressions) + 1, None)
        return float(np.sqrt(np.average(values[below_top] ** 2, weights=self.impressions[below_top])))


@dataclass(frozen=True)
class Estimate:
    evidence: str
    curve: Curve


def first_shown(impressions: Floats) -> int:
    """The top is the first slot that is logged, since a curve read off a line above it would scale every weight."""
    return int(np.flatnonzero(impressions)[0])


def over_bands(values: Ints) -> Ints:
    """Gives each position the value at its band's middle."""
    middles = BAND_OF_POSITION[: len(values)] - 1
    return np.asarray(values[middles.clip(max=len(values) - 1)])


def jackknife_covariance(replicates: list[Floats], counting_covariance: Floats) -> Floats:
    """With few contexts a jackknife sees too little, and counting error is the least there can be."""
    if len(replicates) < 2:
        return counting_covariance
    clustered = np.cov(np.array(replicates).T, bias=True) * (len(replicates) - 1)
    if np.trace(clustered) >= np.trace(counting_covariance):
        return clustered
    # Deep positions decide the trace, and the top ones must not get narrower intervals than the jackknife's.
    widening = np.sqrt((np.diag(clustered) / np.diag(counting_covariance).clip(1e-300)).clip(1))
    return np.asarray(counting_covariance * np.outer(widening, widening))


def listed(is_member: Flags) -> str:
    positions = np.flatnonzero(is_member) + 1
    runs = np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
