"""Search logs with a known position curve, in the situations that mislead an estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from trueup.simulate.world import Floats, Ints

FIRST_DAY = date(2026, 3, 1)
_USERS, _BOTS = 200_000, 5


def _side_by_side(_: Floats) -> Floats:
    return np.array([0.7, 0.2, 0.1])


def _switches(*times: float) -> Callable[[Floats], Floats]:
    """Each version replaces the last at one of these shares of the period."""
    return lambda elapsed: np.eye(len(times) + 1)[np.searchsorted(times, elapsed, side="right")]


def _gradually(elapsed: Floats) -> Floats:
    new = ((elapsed - 0.3) / 0.4).clip(0, 1)
    return np.column_stack([1 - new, new])


@dataclass(frozen=True)
class Scenario:
    """Noise and drift are standard deviations of the log odds of relevance."""

    rows: int = 1_000_000
    days: int = 14
    slots: int = 10
    queries: int = 5_000
    # The versions' shares of traffic, given how much of the period has passed.
    shares: Callable[[Floats], Floats] = _side_by_side
    daily_drift: float = 0.0
    # Every version follows relevance daily. Otherwise each keeps the order of its first day.
    follows_drift: bool = False
    learns_from_clicks: bool = False
    personal_taste: float = 0.0
    shuffled_share: float = 0.0
    swapped_share: float = 0.0
    bot_share: float = 0.0
    curve: Callable[[Floats], Floats] = np.reciprocal

    @property
    def truth(self) -> Floats:
        return self.curve(np.arange(1.0, self.slots + 1))


SCENARIOS = {
    "side by side": Scenario(),
    "side by side, drifting": Scenario(daily_drift=0.25, follows_drift=True),
    "side by side, re-sorting on clicks": Scenario(learns_from_clicks=True),
    "side by side, 2% bots": Scenario(bot_share=0.02),
    "B replaces A": Scenario(rows=2_000_000, shares=_switches(0.5)),
    "B replaces A, drifting": Scenario(rows=2_000_000, shares=_switches(0.5), daily_drift=0.25),
    "personalised feed, 10% shuffled": Scenario(queries=1, personal_taste=1.0, shuffled_share=0.1),
    "personalised search, 20% swapped": Scenario(personal_taste=1.0, swapped_share=0.2),
    "gradual rollout": Scenario(shares=_gradually),
    "three switches, two at midday": Scenario(shares=_switches(0.25, 0.5, 0.75)),
}


def simulate(scenario: Scenario, seed: int) -> pd.DataFrame:
    """A log whose columns have trueup's names."""
    search = _Search(scenario, np.random.default_rng(seed))
    return pd.concat([search.serve_day(day) for day in range(scenario.days)], ignore_index=True)


class _Search:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self.scenario, self.rng = scenario, rng
        self.requests = scenario.rows // scenario.slots // scenario.days
        shape = (scenario.queries, scenario.slots * 3 // 2)
        versions = scenario.shares(np.zeros(1)).shape[-1]
        self.log_odds = logit(rng.beta(1, 4, shape).clip(0.001, 0.99))
        # The versions share most of their mistakes, as models trained on the same data do.
        self.mistakes = rng.normal(0, 1, shape) + rng.normal(0, 0.5, (versions, *shape))
        self.beliefs = self.log_odds + self.mistakes
        self.has_launched = np.zeros(versions, bool)
        self.clicks, self.views = np.zeros((2, versions, *shape))

    def serve_day(self, day: int) -> pd.DataFrame:
        scenario, rng, count = self.scenario, self.rng, self.requests
        self.log_odds = self.log_odds + rng.normal(0, scenario.daily_drift, self.log_odds.shape)
        elapsed_days = day + np.sort(rng.random(count))
        version = (rng.random((count, 1)) > scenario.shares(elapsed_days / scenario.days).cumsum(axis=-1)).sum(axis=1)
        self._update_beliefs(version)
        traffic = 1 / np.arange(1, scenario.queries + 1)
        query = rng.choice(scenario.queries, count, p=traffic / traffic.sum())
        taste = rng.normal(0, scenario.personal_taste, (count, self.log_odds.shape[1]))
        ranked = np.argsort(-(self.beliefs[version, query] + taste), axis=1)[:, : scenario.slots]
        is_shuffled, is_bot = rng.random((2, count)) < [[scenario.shuffled_share], [scenario.bot_share]]
        source = self._source_slots(is_shuffled)
        shown = np.take_along_axis(ranked, source, axis=1)
        chance = np.take_along_axis(expit(self.log_odds[query] + taste), shown, axis=1) * scenario.truth
        clicked = rng.random(shown.shape) < np.where(is_bot[:, None], 0.5, chance)
        np.add.at(self.clicks, (version[:, None], query[:, None], shown), clicked)
        np.add.at(self.views, (version[:, None], query[:, None], shown), 1)
        lists = pd.DataFrame(
            {
                "timestamp": pd.Timestamp(FIRST_DAY) + pd.to_timedelta((elapsed_days * 86_400).astype(int), unit="s"),
                "request_id": day * count + np.arange(count),
                "user_id": np.where(is_bot, -1 - rng.integers(_BOTS, size=count), rng.integers(_USERS, size=count)),
                "context": query,
                "ranker_version": version,
                "randomized": is_shuffled,
            }
        )
        return lists.loc[lists.index.repeat(scenario.slots)].assign(
            item_id=(query[:, None] * self.log_odds.shape[1] + shown).ravel(),
            position=np.tile(np.arange(1, scenario.slots + 1), count),
            original_position=source.ravel() + 1,
            clicked=clicked.ravel(),
        )

    def _update_beliefs(self, serving: Ints) -> None:
        is_current = ~self.has_launched | self.scenario.follows_drift
        self.beliefs[is_current] = self.log_odds + self.mistakes[is_current]
        self.has_launched[serving] = True
        if self.scenario.learns_from_clicks:
            prior = expit(self.log_odds + self.mistakes) / 3
            self.beliefs = np.log((self.clicks + 5 * prior) / (self.views + 5))

    def _source_slots(self, is_shuffled: NDArray[np.bool_]) -> Ints:
        """For each slot, the slot that the ranker gave its item. A swap trades the top with a random slot."""
        source = np.tile(np.arange(self.scenario.slots), (self.requests, 1))
        swapped = np.flatnonzero(self.rng.random(self.requests) < self.scenario.swapped_share)
        partner = self.rng.integers(self.scenario.slots, size=len(swapped))
        source[swapped, 0], source[swapped, partner] = partner, 0
        source[is_shuffled] = self.rng.permuted(source[is_shuffled], axis=1)
        return source
