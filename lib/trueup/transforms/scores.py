"""A model's scores: reading them, and their histogram for Platt scaling."""

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.config import Scores
from trueup.frames import MALFORMED_LINE, quoted
from trueup.limits import MAX_POSITION
from trueup.stats.platt import Scale
from trueup.transforms import values
from trueup.transforms.expressions import evaluate, given, source_columns
from trueup.transforms.text_types import TextTypes

_LARGEST_SCORE, _SAMPLE_ROWS = 1e100, 10_000
# Bins are 1/100 of a spread wide near the centre, and widen in the tails.
_BINS_PER_SPREAD, _UNITS, _FARTHEST = 100, 1_000_000, 1_000


def map_scores(rows: DataFrame, scores: Scores, types: TextTypes) -> DataFrame:
    """`user_id`, `item_id`, `score`, `label`, `position`, `candidate`, and the `fault` of a row that cannot be used."""
    raw = F.to_json(F.struct(*map(quoted, source_columns(rows))))
    settings = {name: f"scores.columns.{name}" for name in scores.columns.mapped}
    expressions = {settings[name]: text for name, text in scores.columns.mapped.items()}
    rows = evaluate(rows, expressions, [settings["user_id"], settings["item_id"]], types)

    def logged(name: str) -> tuple[Column, T.DataType]:
        return given(rows, settings[name]) if name in settings else (F.lit(None), T.NullType())

    read = {
        **{name: values.as_text(*logged(name)) for name in ("user_id", "item_id")},
        "score": values.as_number(*logged("score")),
        "label": values.as_flag(*logged("label")),
    }
    is_candidate = values.as_flag(*logged("candidate")) if "candidate" in settings else F.lit(True)
    position = values.as_number(*logged("position"))
    is_slot = (position.between(1, MAX_POSITION) & (position % 1 == 0)).eqNullSafe(True)
    fault = (
        F.when(F.col(MALFORMED_LINE).isNotNull(), "the line is malformed")
        .when(read["user_id"].isNull() | read["item_id"].isNull(), "an id is missing")
        .when(~(F.abs(read["score"]) < _LARGEST_SCORE).eqNullSafe(True), "the score is not a number")
        .when(read["label"].isNull() & ~values.is_blank(*logged("label")), "the label is not true or false")
        .when(is_candidate.isNull(), "candidate is not true or false")
        .when(read["label"].isNotNull() & ~is_slot & ("position" in settings), "a label has no position from 1 up")
    )
    described = F.when(fault.isNotNull(), F.concat(fault, F.lit(": "), F.substring(raw, 1, 300)))
    columns = {**read, "position": position.try_cast("int"), "candidate": is_candidate, "fault": described}
    return rows.select(*(column.alias(name) for name, column in columns.items()))


def scale_of(labelled: DataFrame) -> Scale:
    """From the median and quartiles of a hash sample, which outliers and the order of rows do not move."""
    order = F.xxhash64("user_id", "item_id"), "score"
    sample = labelled.orderBy(*order).limit(_SAMPLE_ROWS).select("score").toArrow()[0].to_numpy()
    low, centre, high = np.percentile(sample, [25, 50, 75])
    are_probabilities = labelled.where(~F.col("score").between(0, 1)).isEmpty()
    return Scale(float(centre), float(high - low or np.ptp(sample) or 1), are_probabilities)


def score_bins(labelled: DataFrame, scale: Scale) -> pd.DataFrame:
    """By `genre` and bin, what `fit_sigmoid` takes. `labelled` has `genre` and `ipw`."""
    standard = F.least(F.greatest((F.col("score") - scale.centre) / scale.spread, F.lit(-_FARTHEST)), F.lit(_FARTHEST))

    def exact_sum(value: Column) -> Column:
        return F.sum(F.rint(value * _UNITS).cast("bigint")) / _UNITS

    bins = labelled.groupBy("genre", F.rint(F.asinh(standard) * _BINS_PER_SPREAD).alias("bin")).agg(
        F.count("*").alias("rows"),
        F.count_if("label").alias("positives"),
        exact_sum(F.when(F.col("label"), F.col("ipw")).otherwise(0.0)).alias("weight"),
        (exact_sum(standard) / F.count("*")).alias("standard"),
    )
    return bins.toArrow().to_pandas().sort_values("bin")
