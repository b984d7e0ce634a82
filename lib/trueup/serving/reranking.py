"""Steck's calibrated re-ranking, for many users at once.

A list maximises `(1 - lambda) * sum(score) - lambda * KL(p || 0.99 q + 0.01 p)`, one slot at a time. A candidate
changes only the terms of its own genres, so a step costs one logarithm for each genre that it and its user share.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from trueup.errors import UsageError
from trueup.serving.genres import Floats, Genres, Ints

_SMOOTHING = 0.01
# Values this close are tied, so that rounding in a change of scale picks no other item.
_TIE = 1e-12


@dataclass(frozen=True)
class Candidates:
    """Users' candidates, user after user. `interests` has an entry for each user, and the same names as `genres`."""

    counts: Ints
    scores: Floats
    genres: Genres
    interests: Genres
    interest_shares: Floats

    def lists(self, top_k: int, weight: float) -> Ints:
        """The chosen candidates by user and slot. A user who has run out of them gets -1. A tie goes to the first."""
        candidate, interest, share = self._matches
        wanted = self.interest_shares
        pull, base = weight * wanted[interest], (1 - weight) * self.scores
        held, chosen = np.zeros(len(wanted)), np.full((len(self.counts), top_k), -1)
        first_match = np.searchsorted(candidate, np.arange(len(base) + 1))
        for slot in range(min(top_k, int(self.counts.max()))):
            value = base
            if weight:
                room = 1 / (held + wanted * (slot + 1) * _SMOOTHING / (1 - _SMOOTHING))
                value = base + np.bincount(candidate, pull * np.log1p(share * room[interest]), len(base))
            has_more = self.counts > slot
            chosen[has_more, slot] = picked = self._best(value)[has_more]
            base[picked] = -np.inf
            taken = _ranges(first_match[picked], first_match[picked + 1])
            held[interest[taken]] += share[taken]
        return chosen

    def divergence(self, chosen: Ints) -> Floats:
        """Each user's KL divergence from the list's genres. It is NaN for a user with no interests."""
        candidate, interest, share = self._matches
        is_listed = np.zeros(len(self.scores), dtype=bool)
        is_listed[chosen[chosen >= 0]] = True
        user, wanted = self.interests.items, self.interest_shares
        listed = np.bincount(interest, share * is_listed[candidate], len(wanted)) / (chosen >= 0).sum(axis=1)[user]
        terms = wanted * np.log(wanted / ((1 - _SMOOTHING) * listed + _SMOOTHING * wanted))
        return np.where(self.interests.counts > 0, np.bincount(user, terms, len(self.counts)), np.nan)

    @cached_property
    def _matches(self) -> tuple[Ints, Ints, Floats]:
        """For each genre that a candidate and its user share: the candidate, the interest, and the genre's share."""
        width, users = len(self.genres.names), np.arange(len(self.counts))
        interest_at = np.full(len(users) * width, -1)
        interest_at[self.interests.items * width + self.interests.codes] = np.arange(len(self.interest_shares))
        interest = interest_at[np.repeat(users * width, self.counts)[self.genres.items] + self.genres.codes]
        shared = np.flatnonzero(interest >= 0)
        return self.genres.items[shared], interest[shared], self.genres.shares[shared]

    def _best(self, value: Floats) -> Ints:
        starts = self.counts.cumsum() - self.counts
        tied = np.flatnonzero(value >= np.repeat(np.maximum.reduceat(value, starts) - _TIE, self.counts))
        return np.asarray(tied[np.searchsorted(tied, starts)])


def scaled(scores: Floats, counts: Ints) -> Floats:
    """Each user's scores from 0 to 1."""
    starts = counts.cumsum() - counts
    low, high = (np.repeat(extreme.reduceat(scores, starts), counts) for extreme in (np.minimum, np.maximum))
    return np.asarray((scores - low) / np.where(high > low, high - low, 1))


def rerank(
    scores: ArrayLike,
    genres: Iterable[Iterable[str] | None],
    interests: Mapping[str, float],
    top_k: int = 10,
    lambda_: float = 0.5,
    are_probabilities: bool = False,
) -> Ints:
    """One user's list, as places in `scores`. Scores other than a `Calibrator`'s are first scaled to [0, 1]."""
    values, wanted = np.asarray(scores, dtype=float), {name: share for name, share in interests.items() if share > 0}
    listed = list(genres)
    if values.shape != (len(listed),) or not np.isfinite(values).all():
        raise UsageError("Give one finite score and one list of genres for each candidate.")
    if not (0 <= lambda_ <= 1 and top_k >= 1):
        raise UsageError("`lambda_` must be from 0 to 1, and `top_k` at least 1.")
    if not len(values):
        return np.zeros(0, np.int64)
    order = np.argsort(-values, kind="stable")
    values, tags = values[order], Genres.of([wanted, *(listed[place] for place in order)])
    counts, shares = np.array([len(values)]), np.array(list(wanted.values()), dtype=float)
    chosen = Candidates(
        counts,
        values if are_probabilities else scaled(values, counts),
        Genres(tags.counts[1:], tags.codes[len(wanted) :], tags.names),
        Genres(tags.counts[:1], tags.codes[: len(wanted)], tags.names),
        shares / (shares.sum() or 1),
    ).lists(min(top_k, len(values)), lambda_)
    return np.asarray(order[chosen[0]])


def _ranges(starts: Ints, ends: Ints) -> Ints:
    lengths = ends - starts
    return np.asarray(np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum()))
