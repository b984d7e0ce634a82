"""The counts that Spark hands over, and the units that both sides agree on.

They have the columns of `daily_position_counts`, summed over days, with 0 for an absent key.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trueup.limits import MAX_POSITION

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

FOLDS = 64
# Fractions of a click are whole numbers of these, so that their sums do not depend on partitioning.
UNITS_PER_CLICK = 1_000_000
_SINGLE_POSITIONS = 64


def _band_middle(position: int) -> int:
    if position < _SINGLE_POSITIONS:
        return position
    width = 1 << (position.bit_length() - 5)
    return min(position // width * width + width // 2, MAX_POSITION)


# Deep positions are counted in bands about 5% wide, which keeps a list of 1,000 to a table of 126 by 126.
BAND_OF_POSITION = np.array([_band_middle(position) for position in range(1, MAX_POSITION + 1)])


def only(counts: pd.DataFrame, *measures: str) -> pd.DataFrame:
    return counts[counts.measure.isin(measures)]


def total(counts: pd.DataFrame, measure: str) -> int:
    return int(only(counts, measure).amount.sum())


def by_position(counts: pd.DataFrame, column: str = "amount", size: int = 0) -> Floats:
    return np.bincount(counts.position.to_numpy(np.int64) - 1, counts[column].to_numpy(float), size).astype(float)


def between_groups(pairs: pd.DataFrame, group_of: Ints) -> Floats:
    """The amounts in clicks, indexed by fold, group and other group. `group_of` is -1 for a position in none."""
    groups = int(group_of.max()) + 1
    own, other = group_of[pairs.position.to_numpy() - 1], group_of[pairs.other_position.to_numpy() - 1]
    between = (own >= 0) & (other >= 0) & (own != other)
    cells = (pairs.fold.to_numpy() * groups + own) * groups + other
    totals = np.bincount(cells[between], pairs.amount.to_numpy()[between], FOLDS * groups * groups)
    return np.asarray(totals.reshape(FOLDS, groups, groups) / UNITS_PER_CLICK)


def between_bands(pairs: pd.DataFrame, positions: int) -> Floats:
    """The amounts in clicks, summed over folds and indexed by position - 1. A band's are at its middle."""
    size = max(positions, int(BAND_OF_POSITION[positions - 1]), pairs.position.max(), pairs.other_position.max())
    cells = (pairs.position.to_numpy(np.int64) - 1) * size + pairs.other_position.to_numpy() - 1
    return np.asarray(np.bincount(cells, pairs.amount, size * size).reshape(size, size) / UNITS_PER_CLICK)
