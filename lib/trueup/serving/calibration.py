"""Turns a model's scores into probabilities."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trueup.errors import UsageError
from trueup.serving.genres import Floats, Genres, nan_as_none


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


class Calibrator:
    """`rows` are one fit's rows of the table `calibrators`, as mappings with `genre`, `slope` and `intercept`."""

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        given = list(rows)
        self._lines = {nan_as_none(row["genre"]): (float(row["slope"]), float(row["intercept"])) for row in given}
        if None not in self._lines or len(self._lines) < len(given):
            raise UsageError("A calibrator takes all the rows of one `fit_id`, including the one whose genre is null.")

    def probability(self, scores: ArrayLike, genres: Genres | Iterable[Iterable[str] | None] | None = None) -> Floats:
        """Where genres have sigmoids of their own, an item gets the mean of its genres'."""
        values, (slope, intercept) = np.asarray(scores, dtype=float), self._lines[None]
        overall = sigmoid(slope * values + intercept)
        if len(self._lines) == 1:
            return overall
        if genres is None:
            raise UsageError("This calibrator was fitted for each genre, so it needs the items' genres.")
        tags = genres if isinstance(genres, Genres) else Genres.of(genres)
        lines = np.array([self._lines.get(name, self._lines[None]) for name in tags.names]).reshape(-1, 2)[tags.codes]
        by_tag = sigmoid(lines[:, 0] * values[tags.items] + lines[:, 1]) * tags.shares
        return np.where(tags.counts > 0, np.bincount(tags.items, by_tag, len(values)), overall)
