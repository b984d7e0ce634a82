"""Compares a new position curve with the last one."""

from collections.abc import Iterator, Mapping

import pandas as pd

from trueup.checks.figures import Check
from trueup.config import Config
from trueup.stats.propensity.carried import last_sound_curve
from trueup.stats.propensity.segments import SegmentCurve

# In standard errors. Every segment is tested every day, so chance must almost never reach this.
_BEYOND_CHANCE = 4.5


def curve_change_check(curves: Mapping[str, SegmentCurve], earlier: pd.DataFrame, config: Config) -> Iterator[Check]:
    changes = []
    for segment, rows in earlier.groupby("segment"):
        new = curves.get(segment)
        if new and new.estimate and (last := last_sound_curve(rows, new.impressions)):
            is_real = last.curve.disagreement(new.estimate.curve) > _BEYOND_CHANCE
            changes.append((last.curve.distance(new.estimate.curve) * is_real, segment, last.measured_on))
    if changes:
        change, segment, day = max(changes)
        advice = (
            f"The curve for `{segment}` is far from that of {day}. Did the layout or the logging of positions change? "
            "The limit is `checks.max_curve_change`."
        )
        yield Check("change in a position curve", change, None, config.checks.max_curve_change, advice, forcible=True)
