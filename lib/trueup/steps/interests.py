"""The `interests` job."""

from datetime import timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.config import Config
from trueup.errors import UsageError
from trueup.steps import propensity
from trueup.steps.catalogue import open_genres
from trueup.steps.context import Job
from trueup.steps.fits import load_fit, publish_fit
from trueup.steps.labelling import with_gain
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms.interests import user_interests
from trueup.transforms.summaries import genre_mix, is_sampled_user

_NOTABLE_UNTAGGED_SHARE = 0.2


def skip_reason(config: Config) -> str | None:
    if not config.has_genres:
        return "`genres` is not mapped"
    return None if "user_id" in config.mapped else "`user_id` is not mapped"


def load(job: Job, window: Window) -> DataFrame:
    interests = load_fit(job, window, "interests")
    if interests.select("genre_hash").head(1)[0][0] != job.run.config.genre_hash:
        days = f"--from {window.day_range.first} --to {window.day_range.last}"
        raise UsageError(f"The interests come from other `genres` or `history_days`. Run `trueup interests {days}`.")
    return interests


def run(job: Job, window: Window) -> None:
    config = job.run.config
    genres, first = open_genres(job), window.fit_date - timedelta(config.calibration.history_days - 1)
    history = window.rows(day for day in window.stamps if day >= first).where("user_id IS NOT NULL")
    curves = None if propensity.skip_reason(config) else load_fit(job, window, "propensity")
    clicks = with_gain(history.where("clicked"), curves, config)
    gain, tagged = (
        clicks.join(genres, "item_id", "left")
        .agg(F.sum("gain"), F.sum(F.when(F.col("genres").isNotNull(), F.col("gain"))))
        .head(1)[0]
    )
    advice = "No user gained from a tagged item in `calibration.history_days`. Do the catalogue's ids match the logs'?"
    enforce(job, "user_interests", [Check("gain on tagged items", tagged or 0, 1e-9, None, advice)])
    interests = job.run.cache(user_interests(clicks, genres))
    publish_fit(job, window, interests.withColumn("genre_hash", F.lit(config.genre_hash).cast("bigint")))

    users = interests.agg(F.count_distinct("user_id")).head(1)[0][0]
    job.record.details |= {"users": users, "untagged_share": round(1 - tagged / gain, 4)}
    if 1 - tagged / gain > _NOTABLE_UNTAGGED_SHARE:
        job.record.notes.append("Much of the gain is on items with no genre, which say nothing of interests.")
    shown = history.where(is_sampled_user(users)).select(F.lit("shown").alias("kind"), "user_id", "item_id")
    job.record.chart = genre_mix(shown, genres, interests.where(is_sampled_user(users)))
