"""One position curve from one kind of evidence, by the K-by-K estimator.

`flow[k, j]` is the clicks at `k`, each times the share of its stratum's pilot exposure that lies at `j`. Its mean is
`ratio[k]` times a symmetric matrix, where `ratio` is the true curve over the pilot. So the ratios solve the balance
`sum_j flow[k, j] * ratio[j] = ratio[k] * sum_j flow[j, k]`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from trueup.stats.thin_positions import Floats, group_positions, spread_over_positions

FOLDS = 64
FLOW_UNITS_PER_CLICK = 1_000_000

# Past this share of impressions in slots that exchange no items, the curve would be mostly a guess.
_MAX_UNMEASURED_SHARE = 1 / 3


class Unidentified(Exception):
    """The flows cannot give a curve. The message completes "no curve, because ..."."""


@dataclass(frozen=True)
class Curve:
    """Arrays are indexed by position - 1."""

    log_propensity: Floats
    covariance: Floats
    is_measured: NDArray[np.bool_]
    traffic_share: Floats

    @property
    def log_errors(self) -> Floats:
        return np.asarray(np.sqrt(np.diag(self.covariance).clip(0)))

    @property
    def typical_error(self) -> float:
        """The relative standard error of an ordinary impression's propensity, below the top."""
        return float(np.sqrt(self._weights @ self.log_errors**2))

    def disagreement(self, other: "Curve") -> float:
        """In standard errors, how much steeper one curve is. Every known trap tilts the whole curve."""
        gap = self._weights @ (self.log_propensity - other.log_propensity)
        return float(abs(gap) / np.sqrt(self._weights @ (self.covariance + other.covariance) @ self._weights))

    @property
    def _weights(self) -> Floats:
        below_top = np.r_[0, self.traffic_share[1:]]
        weights: Floats = below_top / below_top.sum()
        return weights


def estimate_curve(flows: pd.DataFrame, impressions: Floats) -> Curve:
    """`flows` has `fold`, `position`, `other_position` and `amount`. `impressions` counts each position's rows."""
    if flows.amount.sum() == 0:
        raise Unidentified("no clicked item was seen at two positions")
    size = max(len(impressions), flows.position.max(), flows.other_position.max())
    by_position = _matrix(flows, np.arange(size), size)
    group_of = _connected(group_positions(by_position), flows)
    shown = np.arange(len(impressions))
    share = impressions / impressions.sum()
    unmeasured = (group_of[shown] < 0) & (share > 0)
    if share[unmeasured].sum() > _MAX_UNMEASURED_SHARE:
        raise Unidentified(f"positions {_listed(unmeasured)} exchange too few clicked items with the others")
    log_ratio, covariance = _solve_with_errors(flows, group_of)
    log_curve, curve_covariance, is_alone = spread_over_positions(log_ratio, covariance, group_of, by_position)
    return Curve(log_curve[shown], curve_covariance[np.ix_(shown, shown)], is_alone[shown], share)


def _matrix(flows: pd.DataFrame, group_of: NDArray[np.int64], groups: int) -> Floats:
    clicked, other = group_of[flows.position.to_numpy() - 1], group_of[flows.other_position.to_numpy() - 1]
    between = (clicked >= 0) & (other >= 0) & (clicked != other)
    totals = np.bincount((clicked * groups + other)[between], flows.amount.to_numpy()[between], groups * groups)
    return totals.reshape(groups, groups) / FLOW_UNITS_PER_CLICK


def _connected(group_of: NDArray[np.int64], flows: pd.DataFrame) -> NDArray[np.int64]:
    """Keeps the groups that clicks link in both directions, and numbers them from 0."""
    groups = int(group_of.max()) + 1
    component = _components(_matrix(flows, group_of, groups)) if groups else np.array([], dtype=np.int64)
    linked = np.flatnonzero(np.bincount(component) > 1)
    if len(linked) == 0:
        raise Unidentified(
            f"only about {flows.amount.sum() / FLOW_UNITS_PER_CLICK:.0f} clicks link one position to another"
        )
    members = [np.isin(group_of, np.flatnonzero(component == label)) for label in linked]
    if len(members) > 1:
        raise Unidentified(f"positions {_listed(members[0])} and positions {_listed(members[1])} never exchange items")
    return np.where(members[0], np.cumsum(component == linked[0])[group_of] - 1, -1)


def _components(flow: Floats) -> NDArray[np.int64]:
    labels: NDArray[np.int64] = connected_components(flow > 0, connection="strong")[1]
    return labels


def _solve(flow: Floats) -> Floats:
    balance = flow - np.diag(flow.sum(axis=0))
    return np.pad(np.log(np.linalg.solve(balance[1:, 1:], -balance[1:, 0])), (1, 0))


def _solve_with_errors(flows: pd.DataFrame, group_of: NDArray[np.int64]) -> tuple[Floats, Floats]:
    groups = int(group_of.max()) + 1
    flow = _matrix(flows, group_of, groups)
    left_out = ((flow - _matrix(fold, group_of, groups)).round(9) for _, fold in flows.groupby("fold"))
    replicates = np.array([_solve(rest) for rest in left_out if not _components(rest).any()]).reshape(-1, groups)
    # With few contexts a jackknife sees too little, and counting error is the least there can be.
    covariances = [_counting_covariance(flow)]
    if len(replicates) > 1:
        covariances.append(np.cov(replicates.T, bias=True) * (len(replicates) - 1))
    return _solve(flow), max(covariances, key=np.trace)


def _counting_covariance(flow: Floats) -> Floats:
    shared = (flow + flow.T) / 2
    information = np.diag(shared.sum(axis=0)) - shared
    return np.pad(np.linalg.inv(information[1:, 1:]), (1, 0)).astype(np.float64)


def _listed(is_member: NDArray[np.bool_]) -> str:
    positions = np.flatnonzero(is_member) + 1
    runs = np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
