"""A position curve for each segment: its own, all segments' together, an earlier fit's, or a refusal."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from trueup.config import Position
from trueup.stats.propensity import refusals
from trueup.stats.propensity.carried import EarlierCurve, last_sound_curve
from trueup.stats.propensity.counts import Floats, by_position, only, total
from trueup.stats.propensity.curve import Curve, Estimate
from trueup.stats.propensity.evidence import MAX_DISAGREEMENT, Evidence
from trueup.stats.propensity.list_shapes import cut_list_share
from trueup.stats.propensity.rollout import AcrossDays

# A curve with a larger error looks for a better one, and takes it unless its own clicks contradict it.
_THIN_ERROR = 0.15
# A segment above both is not thin, so other segments' curves are no answer for it.
_LARGE_SEGMENT_SHARE, _LARGE_SEGMENT_CLICKS = 0.1, 1_000
# How far a segment's steepness may lie from that of the curve it borrows, as a relative standard error.
_SEGMENT_SPREAD = 0.2


@dataclass(frozen=True)
class SegmentCurve:
    """`estimate` is None where only one slot is shown. `carried_from` is the date of the fit that measured it."""

    estimate: Estimate | None
    impressions: Floats
    diagnostics: dict[str, Any]
    carried_from: date | None = None


class CurveFitter:
    """`across_days` is called only when a segment needs it. `earlier` has the rows of recent fits."""

    def __init__(
        self,
        counts: pd.DataFrame,
        settings: Position,
        mapped: Collection[str],
        across_days: Callable[[], AcrossDays | None],
        earlier: pd.DataFrame | None,
    ) -> None:
        self.counts, self._settings, self._mapped = counts, settings, mapped
        self._across_days, self._earlier = cache(across_days), earlier

    def fit(self) -> dict[str, SegmentCurve]:
        return {segment: self._fit_segment(segment, own) for segment, own in self.counts.groupby("segment")}

    def _fit_segment(self, segment: str, counts: pd.DataFrame) -> SegmentCurve:
        if share := cut_list_share(counts):
            raise refusals.cut_lists(segment, share)
        impressions = by_position(only(counts, "impressions"))
        if np.count_nonzero(impressions) == 1:
            return SegmentCurve(None, impressions, {})

        def across_days() -> AcrossDays | None:
            return (every := self._across_days()) and every.of_segment(segment)

        own = Evidence(counts, across_days, impressions, self._settings.method)
        estimate, carried_from = own.best(), None
        may_borrow = len(counts) < len(self.counts) and (estimate is not None or self._is_small(counts))
        if may_borrow and _is_thin(estimate) and self._pooled:
            estimate = _better(estimate, _borrowed(self._pooled.curve, impressions))
        if _is_thin(estimate) and (earlier := self._earlier_curve(segment, impressions)):
            carried = Estimate("carried", earlier.curve)
            if (estimate := _better(estimate, carried)) is carried:
                carried_from = earlier.measured_on
        if estimate is None and may_borrow and (earlier := self._earlier_curve(self._largest_segment, impressions)):
            estimate, carried_from = _borrowed(earlier.curve, impressions), earlier.measured_on
        if estimate is None:
            raise refusals.unidentified(segment, own.obstacles, self._settings, self._mapped)
        return SegmentCurve(estimate, impressions, own.diagnostics(estimate.curve), carried_from)

    @cached_property
    def _pooled(self) -> Estimate | None:
        impressions = by_position(only(self.counts, "impressions"))
        return Evidence(self.counts, self._across_days, impressions, self._settings.method).best()

    @cached_property
    def _rows_by_segment(self) -> pd.Series:
        return only(self.counts, "impressions").groupby("segment").amount.sum()

    @property
    def _largest_segment(self) -> str:
        return str(self._rows_by_segment.idxmax())

    def _is_small(self, counts: pd.DataFrame) -> bool:
        share = total(counts, "impressions") / self._rows_by_segment.sum()
        return bool(share < _LARGE_SEGMENT_SHARE or total(counts, "clicks") < _LARGE_SEGMENT_CLICKS)

    def _earlier_curve(self, segment: str, impressions: Floats) -> EarlierCurve | None:
        earlier = self._earlier
        return None if earlier is None else last_sound_curve(earlier[earlier.segment == segment], impressions)


def _is_thin(estimate: Estimate | None) -> bool:
    return estimate is None or estimate.curve.typical_error > _THIN_ERROR


def _borrowed(curve: Curve, impressions: Floats) -> Estimate:
    return Estimate("pooled", curve.shown_as(impressions).with_doubt_of_steepness(_SEGMENT_SPREAD))


def _better(own: Estimate | None, other: Estimate) -> Estimate | None:
    if other.curve.missing_positions:
        return own
    if own is None:
        return other
    agrees = own.curve.disagreement(other.curve) <= MAX_DISAGREEMENT
    return other if agrees and other.curve.typical_error < own.curve.typical_error else own
