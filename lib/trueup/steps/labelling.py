"""Applies a fit to impressions."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.config import Config
from trueup.contracts import contract
from trueup.frames import as_lookup, quoted
from trueup.steps.window import Window
from trueup.transforms.clickbait import with_watch_weights
from trueup.transforms.duration import with_duration_labels, without_duration_labels
from trueup.transforms.frequency import with_frequencies
from trueup.transforms.propensity import with_position_feature, with_propensities, without_propensities

# Above `spark.sql.codegen.maxFields`, each step copies a row field by field, but a struct as one block.
_MOST_FUSED_COLUMNS = 100
_PACKED = "_trueup_packed"


@dataclass(frozen=True)
class Fit:
    """None for a correction that is skipped."""

    propensities: DataFrame | None
    buckets: DataFrame | None
    frequencies: DataFrame


def range_rows(window: Window, config: Config) -> DataFrame:
    # The table may still have columns that `keep` no longer names.
    stored = {name.lower() for name in window.impressions.rows.columns}
    carried = [quoted(name) for name in config.logs.carried if name.lower() in stored]
    return window.rows(window.range_rows_by_day).select(*contract("impressions").names, *carried)


def with_gain(rows: DataFrame, propensities: DataFrame | None, config: Config) -> DataFrame:
    if propensities is None:
        rows = without_propensities(rows)
    else:
        rows = with_propensities(rows, propensities, config.position.max_ipw)
    return with_watch_weights(rows, config.duration.max_plays)


def labelled(rows: DataFrame, fit: Fit, config: Config) -> DataFrame:
    own = contract("impressions").names
    others = [quoted(name) for name in rows.columns if name not in own]
    if len(others) + len(contract("training_set").names) <= _MOST_FUSED_COLUMNS:
        return _with_labels(rows, fit, config)
    packed = rows.select(*own, F.struct(*others).alias(_PACKED))
    return _with_labels(packed, fit, config).select("*", f"{_PACKED}.*").drop(_PACKED)


def _with_labels(rows: DataFrame, fit: Fit, config: Config) -> DataFrame:
    if fit.buckets is None:
        rows = without_duration_labels(rows)
    else:
        rows = with_duration_labels(rows, fit.buckets, config.duration.max_plays, config.duration.label)
    rows = with_frequencies(rows, as_lookup(fit.frequencies, fit.frequencies.count()))
    return with_position_feature(with_gain(rows, fit.propensities, config))
