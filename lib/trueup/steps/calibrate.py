"""The `calibrate` job: Platt scaling of a model's scores, then calibrated lists."""

from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.checks.ingest import ranks_check
from trueup.config import Scores
from trueup.contracts import contract
from trueup.frames import small_frame, union
from trueup.lake.sources import read_source
from trueup.limits import MAX_CANDIDATES_PER_USER
from trueup.serving import Calibrator
from trueup.steps import interests
from trueup.steps.catalogue import open_genres
from trueup.steps.context import Job
from trueup.steps.fits import approve_fit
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
    mixes = None if interests.skip_reason(config) else interests.load(job, window)
    scores, user_count = _open_scores(job, source)
    sigmoids = fit_sigmoids(job, window, scores.where("label IS NOT NULL"), genres) if source.columns.label else []
    calibrator, scores = Calibrator(sigmoids) if sigmoids else None, scores.where("candidate")

    job.report(f"re-ranking for {user_count:,} users")
    weights = sorted({0.0, settings.lambda_})
    lists = job.run.cache(reranked(by_user(scores, genres, mixes), calibrator, settings.top_k, weights))
    outcomes = _outcomes(lists)
    before, after = outcomes[0], outcomes[-1]
    if genres is None or mixes is None:
        job.record.notes.append(f"The lists are in order of score, since {interests.skip_reason(config)}.")
    else:
        enforce(job, "recommendations", _matching_checks(lists, genres, after["users"]))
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


def _matching_checks(lists: DataFrame, genres: DataFrame, users: int) -> list[Check]:
    """Ids that match nothing would leave the lists in order of score, and look like a success."""
    tagged = lists.join(genres, "item_id", "left").agg(F.count("genres") / F.count("*")).head(1)[0][0]
    return [
        Check("scored users with interests", users, 1, None, "Do the scores' user ids match the logs'?", True),
        Check(
            "share of listed items with a genre",
            tagged,
            0.1,
            None,
            "Do the scores' item ids match the catalogue's?",
            True,
        ),
    ]


def _open_scores(job: Job, source: Scores) -> tuple[DataFrame, int]:
    """The usable rows, and their number of users."""
    job.report("reading the scores")
    read = read_source(job.run.spark, source)
    job.record.input_versions["scores"] = read.version
    numbers = [text for name, text in source.columns.mapped.items() if not name.endswith("_id")]
    rows = plain_numbers(read, read.rows, numbers, [], source.decimal_mark, "scores")
    rows = map_scores(rows, source, text_types(rows, numbers))
    tests = {
        "scores": "true",
        "faults": "fault IS NOT NULL",
        "usable": "fault IS NULL AND candidate",
        "labels": "label IS NOT NULL",
        "lost_labels": "label IS NOT NULL AND fault IS NOT NULL",
        "at_zero": "label IS NOT NULL AND position = 0",
        "at_one": "label IS NOT NULL AND position = 1",
    }
    counts = (F.count_if(F.expr(test)).alias(name) for name, test in tests.items())
    users = rows.groupBy("user_id").agg(F.min("fault").alias("fault"), *counts)
    example, most, user_count, *sums = users.agg(
        F.min("fault"), F.max("usable"), F.count_if(F.col("usable") > 0), *map(F.sum, tests)
    ).head(1)[0]
    count, faults, _, labels, lost_labels, at_zero, at_one = (total or 0 for total in sums)
    allowed, advice = job.run.config.checks.max_quarantined_share, f"For example, {example}"
    checks = [
        ranks_check(at_zero, at_one, source.columns.position),
        Check("share of scores rejected", faults / (count or 1), None, allowed, advice, True),
        Check("share of labelled scores rejected", lost_labels / (labels or 1), None, allowed, advice, True),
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
