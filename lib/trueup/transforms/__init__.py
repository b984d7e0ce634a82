"""Functions from DataFrames to DataFrames, with no paths, clock or writes. These names are the public API."""

from trueup.transforms.clickbait import with_watch_weights
from trueup.transforms.duration import with_duration_labels
from trueup.transforms.fitting import fit_duration_buckets, fit_item_frequencies, fit_propensities
from trueup.transforms.frequency import with_frequencies
from trueup.transforms.preparing import Prepared, prepare
from trueup.transforms.propensity import with_position_feature, with_propensities

__all__ = [
    "Prepared",
    "fit_duration_buckets",
    "fit_item_frequencies",
    "fit_propensities",
    "prepare",
    "with_duration_labels",
    "with_frequencies",
    "with_position_feature",
    "with_propensities",
    "with_watch_weights",
]
