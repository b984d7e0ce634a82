"""Fits Platt's sigmoids on the labelled scores."""

from contextlib import suppress
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.errors import Refusal
from trueup.stats.platt import NoSigmoid, fit_sigmoid
from trueup.steps import propensity
from trueup.steps.context import Job
from trueup.steps.fits import load_fit
from trueup.steps.window import Window
from trueup.transforms.propensity import with_propensities, without_propensities
from trueup.transforms.scores import scale_of, score_bins


def fit_sigmoids(job: Job, window: Window, labelled: DataFrame, genres: DataFrame | None) -> list[dict[str, Any]]:
    """The rows of `calibrators`, with the sigmoid of all rows first. None where no score has a label."""
    if job.run.cache(labelled).isEmpty():
        job.record.notes.append("No score has a label, so there are no probabilities.")
        return []
    job.report("fitting the sigmoid")
    rows, scale = _with_ipw(job, window, labelled), scale_of(labelled)
    try:
        sigmoids = [{"genre": None, **fit_sigmoid(score_bins(rows.withColumn("genre", F.lit("")), scale), scale)}]
    except NoSigmoid as cause:
        raise Refusal(
            f"The scores cannot be calibrated, because {cause}. Check `scores.columns`, or unmap `label`."
        ) from None
    if genres is not None and job.run.config.calibration.per_genre:
        tagged = rows.join(genres, "item_id").withColumn("genre", F.explode("genres"))
        by_genre = score_bins(tagged, scale).groupby("genre")
        for genre, bins in by_genre:
            with suppress(NoSigmoid):
                sigmoids.append({"genre": genre, **fit_sigmoid(bins, scale)})
        if thin := len(by_genre) - len(sigmoids[1:]):
            job.record.notes.append(f"The labels of {thin:,} genres give no sigmoid, so they use that of all rows.")
    return sigmoids


def _with_ipw(job: Job, window: Window, labelled: DataFrame) -> DataFrame:
    config = job.run.config
    reason = propensity.skip_reason(config)
    if reason or not (config.scores and config.scores.columns.position):
        if not reason or (config.scores and config.scores.columns.position):
            cause = reason or "`scores.columns.position` is not mapped"
            job.record.notes.append(f"The probabilities are not corrected for position, since {cause}.")
        return without_propensities(labelled)
    curves = load_fit(job, window, "propensity")
    if config.logs.columns.segment:
        # Scores name no segment, so a slot's chance is the mean over the traffic that reached it.
        traffic = window.rows(window.stamps).groupBy("segment", "position").count()
        mean = F.sum(F.col("propensity") * F.col("count")) / F.sum("count")
        curves = (
            curves.join(traffic, ["segment", "position"]).groupBy("position").agg(F.round(mean, 10).alias("propensity"))
        )
    everyone = F.lit("all")
    curves = job.run.cache(curves.withColumn("segment", everyone))
    rows = with_propensities(labelled.withColumn("segment", everyone), curves, config.position.max_ipw)
    if unknown := rows.where("ipw IS NULL").select("position").head(1):
        raise Refusal(f"A labelled score has position {unknown[0][0]}, which the logs' curve lacks. Check its mapping.")
    return rows
