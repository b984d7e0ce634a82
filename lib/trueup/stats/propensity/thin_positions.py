"""Lets thin, pinned and missing positions borrow from their neighbours, on the log-log scale."""

import numpy as np

from trueup.stats.propensity.counts import Flags, Floats, Ints

# Clicks of flow that a position, or a run of positions, needs for a value of its own.
MIN_CLICKS = 15
# The relative error of a value that is read off the line, and its growth past the line's ends.
_INTERPOLATION_ERROR = 0.1
_EXTRAPOLATION_ERROR_PER_LOG_UNIT = 0.3


def group_positions(flow: Floats) -> Ints:
    """A group number for each position. Thin neighbours share a group, and -1 is a position in none."""
    clicks, is_exchanged = flow.sum(axis=1), (flow + flow.T).any(axis=0)
    groups: list[list[int]] = []
    waiting: list[int] = []
    for index in np.flatnonzero(is_exchanged).tolist():
        if clicks[index] >= MIN_CLICKS and not (groups and len(groups[-1]) > 1):
            groups.append([index])
            waiting = []
        else:
            waiting.append(index)
            if clicks[waiting].sum() >= MIN_CLICKS:
                groups.append(waiting)
                waiting = []
    if groups and len(groups[-1]) > 1:
        groups[-1] += waiting
    group_of = np.full(len(flow), -1)
    for number, members in enumerate(groups):
        group_of[members] = number
    return group_of


def spread_over_positions(
    log_ratio: Floats, covariance: Floats, group_of: Ints, weights: Floats, top: int
) -> tuple[Floats, Floats, Flags]:
    """From the groups' ratios to the pilot: each position's log propensity, their covariance, and which stood alone."""
    log_position = np.log(np.arange(1, len(group_of) + 1))
    members = group_of == np.arange(len(log_ratio))[:, None]
    support = members * weights
    centres = support @ log_position / support.sum(axis=1)
    log_values = log_ratio - centres
    beyond = log_position - log_position.clip(centres[0], centres[-1])

    between = np.column_stack([np.interp(log_position, centres, unit) for unit in np.eye(len(centres))])
    blend = between + np.outer(beyond, _falling_slope(centres, log_values, support.sum(axis=1)))
    is_alone = members[members.sum(axis=1) == 1].any(axis=0)
    doubt = np.where(is_alone, 0, _INTERPOLATION_ERROR + _EXTRAPOLATION_ERROR_PER_LOG_UNIT * abs(beyond))

    from_top = np.eye(len(group_of)) - np.eye(len(group_of))[top]
    spread = blend @ covariance @ blend.T + np.diag(doubt**2)
    return from_top @ blend @ log_values, from_top @ spread @ from_top.T, is_alone


def _falling_slope(centres: Floats, log_values: Floats, weights: Floats) -> Floats:
    """Coefficients that give the curve's overall slope. A rise is not carried past the measured positions."""
    offsets = centres - np.average(centres, weights=weights)
    slope: Floats = weights * offsets / (weights @ offsets**2)
    return slope if slope @ log_values < 0 else np.zeros_like(slope)
