"""Platt scaling on a histogram of scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit

MIN_OUTCOMES = 20
_ERROR_GROUPS = 10


class NoSigmoid(Exception):
    """The message completes "no sigmoid, because ..."."""


@dataclass(frozen=True)
class Scale:
    """The fit works on `(score - centre) / spread`, so that its result does not depend on the scores' unit."""

    centre: float
    spread: float
    are_probabilities: bool


def fit_sigmoid(bins: pd.DataFrame, scale: Scale) -> dict[str, float]:
    """`bins` has `rows`, `positives`, their `weight` by ipw, and the mean `standard` score, in rising order."""
    rows, standard, weight = (bins[name].to_numpy(float) for name in ("rows", "standard", "weight"))
    positives, negatives = int(bins.positives.sum()), int(rows.sum() - bins.positives.sum())
    if min(positives, negatives) < MIN_OUTCOMES:
        raise NoSigmoid(f"{positives:,} labels are true and {negatives:,} false, and each needs {MIN_OUTCOMES}")
    if weight.sum() >= rows.sum():
        raise NoSigmoid("corrected for position, the true labels outweigh all the rows, as if negatives were sampled")
    # Platt's targets keep a separable sample from giving an infinite slope.
    target = (weight * (positives + 1) / (positives + 2) + (rows - weight) / (negatives + 2)) / weight.sum()
    other, design = rows / weight.sum() - target, np.column_stack([standard, np.ones(len(rows))])

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logit = design @ line
        value = -(target @ log_expit(logit) + other @ log_expit(-logit))
        return value, design.T @ ((target + other) * expit(logit) - target)

    found = minimize(loss, np.zeros(2), jac=True, method="BFGS", options={"gtol": 1e-9})
    if not np.abs(found.jac).max() < 1e-5:
        raise NoSigmoid("the fit does not converge, as when position weights exceed what the rows allow")
    if found.x[0] <= 1e-9:
        raise NoSigmoid("a true label is no more likely at higher scores")
    slope, scores = found.x[0] / scale.spread, standard * scale.spread + scale.centre
    return {
        "slope": slope,
        "intercept": found.x[1] - slope * scale.centre,
        "rows": int(rows.sum()),
        "positives": positives,
        "error_before": _calibration_error(scores if scale.are_probabilities else expit(scores), rows, weight),
        "error_after": _calibration_error(expit(design @ found.x), rows, weight),
    }


def _calibration_error(predicted: np.ndarray, rows: np.ndarray, positives: np.ndarray) -> float:
    """The mean gap between predicted and observed rates, over groups of equal size."""
    group = ((rows.cumsum() - rows / 2) / rows.sum() * _ERROR_GROUPS).astype(int)
    return float(np.abs(np.bincount(group, predicted * rows - positives)).sum() / rows.sum())
