"""The `calibrate` job: Platt scaling of a model's scores, then calibrated lists."""

from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.config import Scores
from trueup.contracts import contract
from trueup.frames import small_frame, union
from trueup.lake.sources import read_source
from trueup.limits import MAX_CANDIDATES_PER_USER
from trueup.serving import Calibrator
from trueup.steps import interests
from trueup.steps.catalogue import open_genres
from trueup.steps.context import Job
from trueup.steps.fits import approve_fit, load_fit
from trueup.steps.opening import plain_numbers
from trueup.steps.publish import commit_together, enforce
from trueup.steps.sigmoids import fit_sigmoids
from trueup.steps.window import Window
from trueup.transforms.expressions import text_types
from trueup.transforms.reranking import by_user, reranked
from trueup.transforms.scores import map_scores
from trueup.transforms.summaries import genre_mix, is_sampled_user

_TRADE_OFF = [0.0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99]


def calibrate(job: Job, window: Window, source: Scores) -> None:
    config, settings = job.run.config, job.run.config.calibration
    genres = open_genres(job) if config.has_genres else None
    mixes = None if interests.skip_reason(config) else load_fit(job, window, "interests")
    scores, user_count = _open_scores(job, source)
    sigmoids = fit_sigmoids(job, window, scores.where("label IS NOT NULL"), genres) if source.columns.label else []
    calibrator = Calibrator(sigmoids) if sigmoids else None

    job.report(f"re-ranking for {user_count:,} users")
    weights = sorted({0.0, settings.lambda_})
    lists = job.run.cache(reranked(by_user(scores, genres, mixes), calibrator, settings.top_k, weights))
    outcomes = _outcomes(lists)
    before, after = outcomes[0], outcomes[-1]
    if mixes is None:
        job.record.notes.append(f"The lists are in order of score, since {interests.skip_reason(config)}.")
    else:
        advice = "No scored user is in `user_interests`. Do the scores' user ids match the logs'?"
        enforce(job, "recommendations", [Check("scored users with interests", after["users"], 1, None, advice, True)])
    chosen = lists.where(F.col("lambda") == settings.lambda_).select(contract("recommendations").names[2:])
    recommendations, job.record.rows_written = approve_fit(job, window, "recommendations", chosen)
    names = contract("calibrators").names[2:]
    columns = {name: [row[name] for row in sigmoids] for name in names}
    frame = small_frame(job.run.spark, columns, contract("calibrators").schema(names)).coalesce(1)
    commit_together([recommendations, approve_fit(job, window, "calibrators", frame)[0]])

    job.record.details |= {
        "users": user_count,
        "users_with_interests": after["users"],
        "top_k": settings.top_k,
        "before": before,
        "after": after,
        "sigmoid": sigmoids[0] if sigmoids else None,
        "genre_sigmoids": len(sigmoids[1:]),
    }
    if genres is not None and mixes is not None and after["users"]:
        is_sampled = is_sampled_user(user_count)
        sample = by_user(scores.where(is_sampled), genres, mixes.where(is_sampled))
        job.record.details["trade_off"] = _outcomes(reranked(sample, calibrator, settings.top_k, _TRADE_OFF))
        kinds = {"by score": 0.0, "re-ranked": settings.lambda_}
        shown = union(
            lists.where(is_sampled & (F.col("lambda") == kinds[kind])).withColumn("kind", F.lit(kind)) for kind in kinds
        )
        job.record.chart = genre_mix(shown, genres, mixes.where(is_sampled))


def _open_scores(job: Job, source: Scores) -> tuple[DataFrame, int]:
    """The usable rows, and their number of users."""
    job.report("reading the scores")
    read = read_source(job.run.spark, source)
    job.record.input_versions["scores"] = read.version
    numbers = [text for name, text in source.columns.mapped.items() if not name.endswith("_id")]
    rows = plain_numbers(read, read.rows, numbers, [], source.decimal_mark, "scores")
    rows = map_scores(rows, source, text_types(rows, numbers))
    users = rows.groupBy("user_id").agg(
        F.count("*").alias("rows"), F.count("fault").alias("faults"), F.min("fault").alias("fault")
    )
    usable = F.col("rows") - F.col("faults")
    count, faults, example, most, user_count = users.agg(
        F.sum("rows"), F.sum("faults"), F.min("fault"), F.max(usable), F.count_if(usable > 0)
    ).head(1)[0]
    allowed = job.run.config.checks.max_quarantined_share
    checks = [
        Check("share of scores rejected", (faults or 0) / (count or 1), None, allowed, f"For example, {example}", True),
        Check("users with scores", user_count, 1, None, "Check `scores.path`."),
        Check("scores of one user", most or 0, None, MAX_CANDIDATES_PER_USER, "Keep each user's best candidates."),
    ]
    enforce(job, "recommendations", checks)
    job.record.details |= {"scores_read": count, "scores_rejected": faults}
    if faults:
        job.record.notes.append(f"{faults:,} scores were not used. For example, {example}")
    return rows.where("fault IS NULL"), user_count


def _outcomes(lists: DataFrame) -> list[dict[str, Any]]:
    """For each `lambda`: the mean relevance of a slot, and the mean divergence of the users with interests."""
    divergence = F.when(F.col("rank") == 1, F.col("divergence"))
    measures = (
        F.avg("relevance").alias("relevance"),
        F.avg(divergence).alias("divergence"),
        F.count(divergence).alias("users"),
    )
    return [row.asDict() for row in sorted(lists.groupBy("lambda").agg(*measures).collect())]
