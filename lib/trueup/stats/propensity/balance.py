"""One position curve from one kind of evidence, by the K-by-K estimator.

`flow[k, j]` is the clicks at `k`, each times the share of its stratum's pilot exposure that lies at `j`. Its mean is
`ratio[k]` times a symmetric matrix, where `ratio` is the true curve over the pilot. So the ratios solve the balance
`sum_j flow[k, j] * ratio[j] = ratio[k] * sum_j flow[j, k]`.
"""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from trueup.stats.propensity.counts import Floats, Ints, between_bands, between_groups, by_position
from trueup.stats.propensity.curve import Curve, Unidentified, jackknife_covariance, listed, over_bands
from trueup.stats.propensity.thin_positions import group_positions

NOTHING_MOVED = "no clicked item was seen at two positions"


def estimate_curve(flows: pd.DataFrame, impressions: Floats) -> Curve:
    """`impressions` counts each position's rows."""
    flow = flow_between_bands(flows, impressions)
    group_of = connected_groups(over_bands(group_positions(flow)), flows)
    folds = between_groups(flows, group_of)
    whole = folds.sum(axis=0)
    left_out = ((whole - fold).round(9) for fold in folds if fold.any())
    replicates = [_solve(rest) for rest in left_out if not _components(rest).any()]
    covariance = jackknife_covariance(replicates, counting_covariance(whole))
    support, clicks = (flow + flow.T).sum(axis=0), supporting_clicks(flows, len(flow))
    return Curve.from_groups(_solve(whole), covariance, group_of, support, clicks, impressions)


def flow_between_bands(flows: pd.DataFrame, impressions: Floats) -> Floats:
    if flows.amount.sum() == 0:
        raise Unidentified(NOTHING_MOVED)
    return between_bands(flows, len(impressions))


def supporting_clicks(flows: pd.DataFrame, positions: int) -> Floats:
    return over_bands(by_position(flows, "clicks", positions).astype(np.int64)).astype(float)


def connected_groups(group_of: Ints, flows: pd.DataFrame) -> Ints:
    """Keeps the groups that clicks link in both directions, and numbers them from 0."""
    component = _components(between_groups(flows, group_of).sum(axis=0)) if group_of.max() >= 0 else group_of[:0]
    linked = np.flatnonzero(np.bincount(component) > 1)
    if len(linked) == 0:
        raise Unidentified(f"only {flows.clicks.sum():,} clicks fall on items seen at two positions, which is too few")
    members = [np.isin(group_of, np.flatnonzero(component == label)) for label in linked]
    if len(members) > 1:
        raise Unidentified(f"positions {listed(members[0])} and positions {listed(members[1])} never exchange items")
    return np.where(members[0], np.cumsum(component == linked[0])[group_of] - 1, -1)


def counting_covariance(flow: Floats) -> Floats:
    shared = (flow + flow.T) / 2
    information = np.diag(shared.sum(axis=0)) - shared
    return np.pad(np.linalg.inv(information[1:, 1:]), (1, 0)).astype(np.float64)


def _components(flow: Floats) -> Ints:
    labels: Ints = connected_components(flow > 0, connection="strong")[1]
    return labels


def _solve(flow: Floats) -> Floats:
    balance = flow - np.diag(flow.sum(axis=0))
    return np.pad(np.log(np.linalg.solve(balance[1:, 1:], -balance[1:, 0])), (1, 0))
