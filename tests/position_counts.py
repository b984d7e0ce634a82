"""Draws the counts that Spark would hand over, so that the statistics can be tested on many seeds with no JVM."""

from datetime import date

import numpy as np
import pandas as pd

from trueup.config import Config
from trueup.stats.propensity.counts import BAND_OF_POSITION, FOLDS, UNITS_PER_CLICK
from trueup.stats.propensity.segments import CurveFitter
from trueup.stats.propensity.table import estimated_rows

FIT_DATE = date(2026, 3, 28)


def shuffled_counts(truth, lists, seed=0, groups=None, segment="all", measure="randomized"):
    """Lists whose items trade places within each of `groups` of positions. The default is all positions."""
    rng, slots = np.random.default_rng(seed), len(truth)
    clicks = rng.binomial(lists // FOLDS, 0.2 * truth, (FOLDS, slots))
    positions = np.arange(1, slots + 1)
    totals = {"impressions": lists, "clicks": clicks.sum(axis=0), "same_version_rows": lists // 2}
    parts = [pd.DataFrame({"measure": name, "position": positions, "amount": totals[name]}) for name in totals]
    for group in map(np.array, [positions] if groups is None else groups):
        bands, band = np.unique(BAND_OF_POSITION[group - 1], return_inverse=True)
        share = np.bincount(band, 1 / group) / (1 / group).sum()
        band_clicks = clicks[:, group - 1] @ np.eye(len(bands), dtype=int)[band]
        fold, own, other = np.nonzero((band_clicks[:, :, None] > 0) & ~np.eye(len(bands), dtype=bool))
        flows = {
            "fold": fold,
            "position": bands[own],
            "other_position": bands[other],
            "amount": band_clicks[fold, own] * share[other] * UNITS_PER_CLICK,
            "clicks": band_clicks[fold, own] * (other == (own == 0)),
        }
        parts.append(pd.DataFrame(flows).assign(measure=measure))
    counts = pd.concat(parts).assign(segment=segment).reindex(columns=["segment", "measure", *_NUMBERS])
    return counts.fillna(0).astype(dict.fromkeys(_NUMBERS, "int64"))


_NUMBERS = ["fold", "position", "other_position", "amount", "clicks"]


def fit(*counts, earlier=None, method="auto"):
    names = ["timestamp", "item_id", "clicked", "position", "context", "ranker_version", "randomized"]
    logs = {"path": "logs", "columns": dict(zip(names, names, strict=True))}
    config = Config(warehouse="unused", logs=logs, position={"method": method})
    return estimated_rows(
        CurveFitter(pd.concat(counts), config.position, config.mapped, lambda: None, earlier).fit(), FIT_DATE
    )
