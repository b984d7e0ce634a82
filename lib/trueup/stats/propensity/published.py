"""The estimators of Agarwal et al. (2019), for comparison. They pool the window's days and test no assumption.

Over the pairs of context and item seen at both `k` and `j`, `weight[k, j]` sums `n[k] * n[j] / (n[k] + n[j])`, and
`clicks[k, j]` sums that weight times the click rate at `k`.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import xlog1py, xlogy

from trueup.stats.propensity.balance import connected_groups, counting_covariance, flow_between_bands, supporting_clicks
from trueup.stats.propensity.counts import Flags, Floats, between_groups, only
from trueup.stats.propensity.curve import Curve, Unidentified, jackknife_covariance, over_bands

# Weighted clicks. Each stands for two real ones or more.
_MIN_LINK_CLICKS = 3


def published_curve(method: str, pairs: pd.DataFrame, impressions: Floats) -> Curve:
    solve, links_used = _METHODS[method]
    pair_clicks = only(pairs, "pair_clicks")
    by_band = flow_between_bands(pair_clicks, impressions)
    is_measured = _measured(method, by_band)
    group_of = connected_groups(over_bands(np.where(is_measured, is_measured.cumsum() - 1, -1)), pair_clicks)
    clicks, weights = between_groups(pair_clicks, group_of), between_groups(only(pairs, "pair_weight"), group_of)
    whole = clicks.sum(axis=0), weights.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = [solve(whole[0] - c, whole[1] - w) for c, w in zip(clicks, weights, strict=True) if w.any()]
    replicates = [replicate for replicate in left_out if np.isfinite(replicate).all()]
    covariance = jackknife_covariance(replicates, counting_covariance(whole[0] * links_used(len(whole[0]))))
    is_measured &= group_of >= 0
    log_ratio = solve(*whole) + np.log(np.flatnonzero(is_measured) + 1)
    support = supporting_clicks(pair_clicks, len(by_band))
    return Curve.from_groups(log_ratio, covariance, group_of, is_measured.astype(float), support, impressions)


def _measured(method: str, clicks: Floats) -> Flags:
    """The positions that the method reaches on enough clicks. The top is the first that exchanges items."""
    is_linked = np.minimum(clicks, clicks.T) >= _MIN_LINK_CLICKS
    exchanged = np.flatnonzero((clicks + clicks.T).any(axis=0))
    if method == "pivot":
        reached = [exchanged[0], *np.flatnonzero(is_linked[exchanged[0]])]
    elif method == "adjacent_chain":
        reached = list(exchanged[: 1 + is_linked[exchanged[:-1], exchanged[1:]].cumprod().sum()])
    else:
        reached = list(np.flatnonzero(clicks.sum(axis=1) >= _MIN_LINK_CLICKS))
    if len(reached) < 2:
        raise Unidentified("too few clicked items were seen at both of the positions that it compares")
    return np.isin(np.arange(len(clicks)), reached)


def _pivot(clicks: Floats, _: Floats) -> Floats:
    return np.pad(np.log(clicks[1:, 0] / clicks[0, 1:]), (1, 0))


def _adjacent_chain(clicks: Floats, _: Floats) -> Floats:
    return np.pad(np.log(np.diag(clicks, -1) / np.diag(clicks, 1)).cumsum(), (1, 0))


def _all_pairs(clicks: Floats, weights: Floats) -> Floats:
    scale = clicks.sum()
    if not (scale > 0 and clicks.any(axis=1).all()):
        return np.full(len(clicks), np.nan)
    skips = (weights - clicks).clip(1e-6 * weights.clip(0))

    def loss_and_gradient(below_top: Floats) -> tuple[float, Floats]:
        examined = np.exp(np.pad(below_top, (1, 0)))[:, None]
        chance = (examined * _best_relevance(examined, clicks, skips)).clip(1e-300, 1 - 1e-12)
        likelihood = (xlogy(clicks, chance) + xlog1py(skips, -chance)).sum()
        return -likelihood / scale, -(clicks - skips * chance / (1 - chance)).sum(axis=1)[1:] / scale

    start = -np.log(np.arange(2, len(clicks) + 1))
    fit = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-14, "gtol": 1e-8})
    if np.abs(fit.jac).max() > 1e-4:
        raise Unidentified("its likelihood has no maximum on these counts")
    return np.pad(fit.x, (1, 0))


def _best_relevance(examined: Floats, clicks: Floats, skips: Floats) -> Floats:
    """Given the curve, each pair of positions' relevance is the smaller root of a quadratic."""
    both, exposed_skips = clicks + clicks.T, skips * examined
    squared = examined * examined.T * (both + skips + skips.T)
    linear = both * (examined + examined.T) + exposed_skips + exposed_skips.T
    root = np.sqrt((linear**2 - 4 * squared * both).clip(0))
    return np.asarray(2 * both / (linear + root).clip(1e-300))


_METHODS: dict[str, tuple[Callable[[Floats, Floats], Floats], Callable[[int], Floats]]] = {
    "pivot": (_pivot, lambda size: np.add.outer(np.eye(size)[0], np.eye(size)[0])),
    "adjacent_chain": (_adjacent_chain, lambda size: np.eye(size, k=1) + np.eye(size, k=-1)),
    "all_pairs": (_all_pairs, lambda size: np.ones((size, size))),
}
PUBLISHED_METHODS = list(_METHODS)
