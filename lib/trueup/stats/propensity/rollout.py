"""When ranker versions took turns, and whether relevance held still while they did."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

# Comparing across days is worth its pass over the window only if it adds this much to comparing within days.
_MIN_GAIN = 1.5
_SWITCHED_SHARE = 0.1
# A switch in the middle of a day takes the day before it and the day after.
_LONGEST_SPAN_DAYS = 3
_RETRAINED_VERSIONS, _RETRAINED_LIFE_DAYS = 4, 2


@dataclass(frozen=True)
class Schedule:
    """Impressions by day (rows) and ranker version (columns)."""

    impressions: pd.DataFrame

    @classmethod
    def of(cls, totals: pd.DataFrame) -> Schedule:
        return cls(totals.groupby(["event_date", "ranker_version"]).impressions.sum().unstack(fill_value=0))

    @property
    def took_turns(self) -> bool:
        if self.impressions.empty:
            return False
        by_day = self.impressions.sum(axis=1)
        within_days = np.average(1 - (self._shares**2).sum(axis=1), weights=by_day)
        overall = 1 - ((self.impressions.sum() / by_day.sum()) ** 2).sum()
        return bool(overall > _MIN_GAIN * within_days + 1e-9)

    @property
    def is_retrained_daily(self) -> bool:
        """Many versions, most of which hold the traffic for a day or two."""
        life_days = self._shares.sum()
        is_brief = (life_days <= _RETRAINED_LIFE_DAYS) & (self._shares.max() > 0.5)
        return bool(is_brief.sum() >= _RETRAINED_VERSIONS and life_days[is_brief].sum() > life_days.sum() / 2)

    def spans(self) -> dict[date, int]:
        """A number for each day. The days next to a switch share one, and no day is in two spans."""
        days = list(self.impressions.index)
        span = np.arange(len(days))
        switched = self._shares.diff().abs().sum(axis=1).to_numpy() / 2
        for later in np.argsort(-switched, kind="stable"):
            joined = np.flatnonzero(np.isin(span, span[[later - 1, later]]))
            if switched[later] >= _SWITCHED_SHARE and (days[joined[-1]] - days[joined[0]]).days < _LONGEST_SPAN_DAYS:
                span[joined] = span[joined[0]]
        return dict(zip(days, span.tolist(), strict=True))

    @property
    def _shares(self) -> pd.DataFrame:
        return self.impressions.div(self.impressions.sum(axis=1), axis=0)


@dataclass(frozen=True)
class AcrossDays:
    """Flows named `rollout`, `near_switch` and `reordered`, and the sums of `transforms.interventions.click_trends`."""

    flows: pd.DataFrame
    trends: pd.DataFrame
    retrained_segments: set[str]

    def of_segment(self, segment: str) -> AcrossDays:
        flows, trends = (counts[counts.segment == segment] for counts in (self.flows, self.trends))
        return AcrossDays(flows, trends, self.retrained_segments & {segment})

    @property
    def drift(self) -> float:
        """In standard errors, how far the items that rise at a switch trend against those that fall, within a version.

        This is a score test. Each version's own trend, such as a weekend, is taken out.
        """
        sums = self.trends[self.trends.information > 0]
        mean_rise = sums.rise_information / sums.information
        score = (sums.rise_score - mean_rise * sums.score).sum()
        variance = (sums.rise_squared_information - mean_rise * sums.rise_information).sum()
        return round(float(score / np.sqrt(variance)), 2) if variance > 1e-9 else 0.0
