"""Many items' genres as flat arrays."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trueup.errors import UsageError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Genres:
    """`counts` has each item's number of genres, and `codes` their places in `names`, item after item."""

    counts: Ints
    codes: Ints
    names: Sequence[str]

    @classmethod
    def of(cls, genres_by_item: Iterable[Iterable[str] | None]) -> Self:
        items, codes = list(genres_by_item), dict[str, int]()
        if any(isinstance(genres, str) for genres in items):
            raise UsageError("Give each item's genres as a list, such as ['Drama'].")
        lists = [dict.fromkeys(map(str, () if genres is None else genres)) for genres in map(nan_as_none, items)]
        flat = [codes.setdefault(name, len(codes)) for names in lists for name in names]
        return cls(np.array([len(names) for names in lists], np.int64), np.array(flat, np.int64), list(codes))

    @cached_property
    def items(self) -> Ints:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def shares(self) -> Floats:
        """An item's genres share it equally."""
        return np.repeat(1 / self.counts.clip(1), self.counts)


def nan_as_none[T](value: T) -> T | None:
    """pandas gives a null as NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value
