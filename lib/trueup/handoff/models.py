"""The one LightGBM model that `evaluate` trains on every kind of label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

Floats = NDArray[np.float64]

_PARAMETERS = {
    "objective": "cross_entropy",
    "learning_rate": 0.1,
    "min_data_in_leaf": 50,
    "deterministic": True,
    "force_row_wise": True,
    "verbosity": -1,
}
_MAX_TREES, _PATIENCE = 300, 15


def encoded(rows: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    """Text becomes categories. The names become numbers, since LightGBM refuses some characters."""
    columns = (
        rows[name].astype("float32") if is_numeric_dtype(rows[name]) else _categories(rows[name]) for name in features
    )
    return pd.DataFrame({f"f{number}": column for number, column in enumerate(columns)})


def _categories(values: pd.Series) -> pd.Series:
    """Commonest first. A split holds a bit for each code up to its highest, and long ones make predicting slow."""
    return values.astype(
        pd.CategoricalDtype(values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index)
    )


def train(features: pd.DataFrame, label: Any, weight: Any, part: Any, offset: Any = None) -> Any:
    """Trains on part 0, and stops when part 1 no longer gains. `offset` is added to the logit in training only."""
    import lightgbm

    def dataset(number: int) -> Any:
        chosen = np.asarray(part) == number
        own = [None if values is None else np.asarray(values)[chosen] for values in (label, weight, offset)]
        return lightgbm.Dataset(features[chosen], own[0], weight=own[1], init_score=own[2])

    stopping = lightgbm.early_stopping(_PATIENCE, verbose=False)
    return lightgbm.train(_PARAMETERS, dataset(0), _MAX_TREES, [dataset(1)], callbacks=[stopping])


def predict(model: Any, features: pd.DataFrame) -> Floats:
    return np.asarray(model.predict(features, raw_score=True), dtype=float)
