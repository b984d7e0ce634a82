"""Compares a new position curve with the last one."""

from collections.abc import Iterator, Mapping

import pandas as pd

from trueup.checks.figures import Check
from trueup.config import Config
from trueup.stats.propensity.carried import stored_curve
from trueup.stats.propensity.curve import Curve
from trueup.stats.propensity.segments import SegmentCurve

# In standard errors. Every segment is tested every day, so chance must almost never reach this.
_BEYOND_CHANCE = 4.5


def curve_change_check(curves: Mapping[str, SegmentCurve], earlier: pd.DataFrame, config: Config) -> Iterator[Check]:
    changes = []
    for segment, rows in earlier.groupby("segment"):
        new = curves.get(segment)
        latest = rows[rows.measured_on == rows.measured_on.max()]
        if new and new.estimate:
            # Agreeing with any fit of that date will do, so that a forced change is not refused again.
            fits = [stored_curve(fit, new.impressions) for _, fit in latest.groupby("fit_id")]
            changes.append((min(_change(fit, new.estimate.curve) for fit in fits), segment, rows.measured_on.max()))
    if changes:
        change, segment, day = max(changes)
        advice = (
            f"The curve for `{segment}` is far from that of {day}. Did the layout or the logging of positions change? "
            "The limit is `checks.max_curve_change`."
        )
        yield Check("change in a position curve", change, None, config.checks.max_curve_change, advice, forcible=True)


def _change(old: Curve, new: Curve) -> float:
    return old.distance(new) if old.disagreement(new) > _BEYOND_CHANCE else 0.0
