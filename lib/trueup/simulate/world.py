"""A video product with all five biases, and the truth behind them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

SLOTS = 10
RANKER_SHARES = [0.5, 0.3, 0.2]
# Position: each device's examination falls as position ** -exponent.
DEVICE_EXPONENTS = {"desktop": 0.6, "mobile": 1.0}
GENRES = 5
# Single interest: users spend this share of their visits on their favourite genre, and a model offers little else.
FAVOURITE_SHARE = 0.6

_CANDIDATES = 12
_CLICKBAIT_SHARE = 0.2


@dataclass(frozen=True)
class World:
    """Items, and the pages that list them. A page belongs to one genre."""

    is_clickbait: NDArray[np.bool_]
    duration_seconds: Floats
    mean_completion: Floats
    page_traffic: Floats
    candidates: Ints
    click_chance: Floats
    rankings: Ints

    @classmethod
    def generate(cls, rng: np.random.Generator, pages: int = 200, items: int = 1_500) -> Self:
        is_clickbait = rng.random(items) < _CLICKBAIT_SHARE
        # Popularity: a few pages take most of the traffic, and a few items are on many pages.
        traffic = 1 / (1 + np.arange(pages) // GENRES)
        appeal = 1 / np.sqrt(1 + np.arange(items // GENRES))
        picks = [rng.choice(len(appeal), _CANDIDATES, replace=False, p=appeal / appeal.sum()) for _ in range(pages)]
        candidates = np.array(picks) * GENRES + np.arange(pages)[:, None] % GENRES
        # Clickbait: clicked twice as often, and dropped early.
        click_chance = rng.uniform(0.1, 0.45, candidates.shape) * np.where(is_clickbait[candidates], 2, 1)
        beliefs = np.log(click_chance) + rng.normal(0, 0.5, (len(RANKER_SHARES), *candidates.shape))
        return cls(
            is_clickbait=is_clickbait,
            # Duration: long videos collect more seconds, however little they are liked.
            duration_seconds=np.exp(rng.normal(4, 0.7, items)).clip(5, 600).round(),
            mean_completion=np.where(is_clickbait, 0.1, rng.uniform(0.4, 0.7, items)),
            page_traffic=traffic / traffic.sum(),
            candidates=candidates,
            click_chance=click_chance,
            rankings=np.argsort(-beliefs, axis=2),
        )


def true_curve(device: str) -> Floats:
    curve: Floats = np.arange(1.0, SLOTS + 1) ** -DEVICE_EXPONENTS[device]
    return curve
