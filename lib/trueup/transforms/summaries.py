"""What the report draws of items and genres. Each result has a bounded size."""

from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from trueup.stats.summaries import as_lists

_ITEMS, _ID_CHARACTERS, _STEPS_PER_DOUBLING = 200, 60, 4
_GENRE_RANKS, _SAMPLED_USERS = 5, 2_000


def item_chart(frequencies: DataFrame) -> dict[str, Any]:
    """The most clicked items, and all items in groups of about equal clicks."""
    top = frequencies.orderBy(F.desc("positives"), "item_id").limit(_ITEMS)
    top = top.select(F.substring("item_id", 1, _ID_CHARACTERS).alias("item_id"), "positives", "watch_seconds")
    level = F.floor(F.log2(F.col("positives") + 0.5) * _STEPS_PER_DOUBLING).alias("level")
    sums = (F.sum(name).alias(name) for name in ("positives", "watch_seconds"))
    groups = frequencies.groupBy(level).agg(F.count("*").alias("items"), *sums).toArrow().to_pandas()
    return {"top": as_lists(top.toArrow().to_pandas()), "groups": as_lists(groups.sort_values("level")[::-1])}


def is_sampled_user(users: int) -> Column:
    return F.pmod(F.xxhash64("user_id"), 1 + users // _SAMPLED_USERS) == 0


def genre_mix(lists: DataFrame, genres: DataFrame, interests: DataFrame) -> dict[str, list[float]]:
    """The mean share of a user's first, second and later genres: under `interests`, and in each `kind` of list.

    `lists` has `kind`, `user_id` and `item_id`, for a sample of the users.
    """
    slots = lists.join(genres, "item_id", "left").withColumn(
        "slots", F.count("*").over(Window.partitionBy("kind", "user_id"))
    )
    shares = slots.select(
        "kind",
        "user_id",
        F.explode_outer("genres").alias("genre"),
        (1 / F.col("slots") / F.size("genres")).alias("share"),
    )
    listed = shares.groupBy("kind", "user_id", "genre").agg(F.sum("share").alias("share")).toArrow().to_pandas()
    wanted = interests.select("user_id", "genre", "share").toArrow().to_pandas()
    wanted = wanted[wanted.user_id.isin(listed.user_id)].sort_values(["share", "genre"], ascending=False)
    if wanted.empty:
        return {}
    wanted["rank"] = wanted.groupby("user_id").cumcount().clip(upper=_GENRE_RANKS - 1)
    ranked = listed.merge(wanted.drop(columns="share"), on=["user_id", "genre"])
    kinds = {"interests": wanted, **{kind: ranked[ranked.kind == kind] for kind in sorted(set(listed.kind))}}
    return {
        kind: (rows.groupby("rank").share.sum().reindex(range(_GENRE_RANKS), fill_value=0.0) / wanted.user_id.nunique())
        .round(4)
        .tolist()
        for kind, rows in kinds.items()
    }
