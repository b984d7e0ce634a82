"""Re-ranks each user's candidates on the executors."""

from collections.abc import Sequence
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.serving import Calibrator
from trueup.serving.batches import SCHEMA, rerank_batches


def by_user(scores: DataFrame, genres: DataFrame | None, interests: DataFrame | None) -> DataFrame:
    """One row a user, with `candidates`, best first, and `interests`. An item scored twice keeps its higher score."""
    scores = scores.repartition("user_id").groupBy("user_id", "item_id").agg(F.max("score").alias("score"))
    if genres is None:
        scores = scores.withColumn("genres", F.lit(None).cast("array<string>"))
    else:
        scores = scores.join(genres, "item_id", "left")
    candidates = F.sort_array(F.collect_list(F.struct("score", "item_id", "genres")), asc=False)
    users = scores.groupBy("user_id").agg(candidates.alias("candidates"))
    if interests is None:
        return users.withColumn("interests", F.lit(None).cast("array<struct<genre: string, share: double>>"))
    mixes = interests.groupBy("user_id").agg(
        F.sort_array(F.collect_list(F.struct("genre", "share"))).alias("interests")
    )
    return users.join(mixes, "user_id", "left")


def reranked(users: DataFrame, calibrator: Calibrator | None, top_k: int, weights: Sequence[float]) -> DataFrame:
    """A list for each user and `lambda`. Each of its rows has the list's `divergence`."""
    return users.mapInArrow(partial(rerank_batches, calibrator=calibrator, top_k=top_k, weights=weights), SCHEMA)
