"""The rows of `propensities`."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd

from trueup.errors import Refusal
from trueup.stats.propensity.counts import Floats
from trueup.stats.propensity.curve import Z_95, first_shown
from trueup.stats.propensity.segments import SegmentCurve


def estimated_rows(curves: Mapping[str, SegmentCurve], fit_date: date) -> pd.DataFrame:
    tables = [_estimated(name, each, fit_date).iloc[first_shown(each.impressions) :] for name, each in curves.items()]
    return pd.concat(tables, ignore_index=True)


def given_rows(counts: pd.DataFrame, curve: Sequence[float], fit_date: date) -> pd.DataFrame:
    deepest = int(counts.position.max())
    if deepest > len(curve):
        raise Refusal(
            f"`position.curve` has {len(curve)} values, and the logs reach position {deepest}. Extend the curve."
        )
    propensity = np.array(curve) / curve[0]
    return pd.concat([_given(each, propensity, fit_date) for each in sorted(set(counts.segment))], ignore_index=True)


def _given(segment: str, propensity: Floats, fit_date: date) -> pd.DataFrame:
    columns = {"segment": segment, "position": np.arange(1, len(propensity) + 1), "propensity": propensity}
    return pd.DataFrame(columns).assign(lower=np.nan, upper=np.nan, evidence="given", clicks=0, measured_on=fit_date)


def _estimated(segment: str, fitted: SegmentCurve, fit_date: date) -> pd.DataFrame:
    if fitted.estimate is None:
        return _given(segment, np.ones(len(fitted.impressions)), fit_date)
    evidence, curve = fitted.estimate.evidence, fitted.estimate.curve
    propensity, margin = np.exp(curve.log_propensity), np.exp(Z_95 * curve.log_errors)
    return _given(segment, propensity, fitted.carried_from or fit_date).assign(
        lower=propensity / margin,
        upper=propensity * margin,
        evidence=np.where(curve.stands_alone | (evidence == "pooled"), evidence, "interpolated"),
        clicks=curve.clicks.astype(np.int64),
    )
