"""Judges two models' orders of the same lists."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_FOLDS, _RESAMPLES = 200, 2_000


def compare_orders(rows: pd.DataFrame, before: NDArray[np.float64], after: NDArray[np.float64]) -> dict[str, Any]:
    """`rows` has `list`, `cluster` and `outcome`. Each figure is a value with its 95% interval over clusters.

    A lift is the outcome that an order collects, discounted by rank, over what a random order would. It is linear in
    the outcome, so shuffled or weighted traffic gives it without bias.
    """
    rng = np.random.default_rng(0)
    mixed = rng.permutation(len(rows))
    lists, outcome = rows.list.to_numpy()[mixed], rows.outcome.to_numpy(float)[mixed]
    discounts = [
        1 / np.log2(1 + pd.Series(-scores[mixed]).groupby(lists).rank(method="first")) for scores in (before, after)
    ]
    discounts.append(discounts[0].groupby(lists).transform("mean"))
    fold = rows.cluster.to_numpy()[mixed] % _FOLDS
    sums = np.column_stack([np.bincount(fold, outcome * discount, _FOLDS) for discount in discounts])
    # Weights that are never zero, so that no resample lacks outcomes.
    totals = np.vstack([np.ones(_FOLDS), rng.exponential(size=(_RESAMPLES, _FOLDS))]) @ sums
    lifts = {"before": totals[:, 0] / totals[:, 2], "after": totals[:, 1] / totals[:, 2]}
    lifts["change"] = lifts["after"] - lifts["before"]
    return {
        name: np.r_[lift[0], np.percentile(lift[1:], [2.5, 97.5])].round(4).tolist() for name, lift in lifts.items()
    }


def verdict_of(change: list[float]) -> str:
    _, low, high = change
    return "helps" if low > 0 else "does not help: it is worse" if high < 0 else "does not help beyond chance"
