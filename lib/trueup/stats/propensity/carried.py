"""An earlier fit's curve, for a window that cannot give a good one of its own."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from trueup.stats.propensity.counts import Floats
from trueup.stats.propensity.curve import Z_95, Curve

# As an experiment slides out of the window, each fit is noisier than the last. Those past this factor are not sound.
_SOUND_ERROR_FACTOR = 1.5


@dataclass(frozen=True)
class EarlierCurve:
    curve: Curve
    measured_on: date


def last_sound_curve(earlier: pd.DataFrame, impressions: Floats) -> EarlierCurve | None:
    """`earlier` has one segment's rows of `propensities`, from the fits that measured them."""
    fits = [
        EarlierCurve(stored_curve(rows, impressions), day)
        for (day, _), rows in earlier.groupby(["measured_on", "fit_id"])
    ]
    usable = [fit for fit in fits if not fit.curve.missing_positions]
    least_error = min((fit.curve.typical_error for fit in usable), default=0.0)
    sound = [fit for fit in usable if fit.curve.typical_error <= _SOUND_ERROR_FACTOR * least_error]
    return max(sound, key=lambda fit: (fit.measured_on, -fit.curve.typical_error), default=None)


def stored_curve(rows: pd.DataFrame, impressions: Floats) -> Curve:
    rows = rows.sort_values("position")
    above, below = rows.position.min() - 1, max(len(impressions) - rows.position.max(), 0)
    errors = np.log(rows.upper / rows.propensity).to_numpy() / Z_95
    # The table keeps no correlations. All positions share the top's error, so they are taken to move together.
    covariance = np.outer(errors, errors)
    group_of = np.pad(np.arange(len(rows)), (above, below), constant_values=-1)
    log_ratio = np.log(rows.propensity * rows.position).to_numpy()
    clicks = np.pad(rows.clicks.to_numpy(float), (above, below))
    return Curve.from_groups(log_ratio, covariance, group_of, np.ones(len(group_of)), clicks, impressions)
