"""Draws KL@10 against recall@10 for Spark's ALS on GroupLens' MovieLens, re-ranked by `trueup calibrate`.

python tests/benchmarks/movielens.py FOLDER CHART.html   # FOLDER has ratings.csv and movies.csv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from harness import print_header, print_row, scratch_and_spark
from pyspark.ml.recommendation import ALS

from project import Project

LAMBDAS, CANDIDATES = [0, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99], 200
COLUMNS = {"timestamp": "date'2026-01-01'", "user_id": "userId", "item_id": "movieId", "clicked": "true"}


def als_scores(spark, train):
    """Each user's best unseen films."""
    als = ALS(rank=20, regParam=0.1, alpha=5, implicitPrefs=True, userCol="userId", itemCol="movieId", seed=0)
    model = als.setNumBlocks(2).fit(spark.createDataFrame(train.assign(rating=1.0)))
    best = model.recommendForAllUsers(CANDIDATES + int(train.userId.value_counts().max()))
    scores = best.selectExpr("userId", "inline(recommendations)").toArrow().to_pandas()
    unseen = scores.merge(train, how="left", indicator=True).query("_merge == 'left_only'").drop(columns="_merge")
    return unseen.sort_values("rating", ascending=False).groupby("userId").head(CANDIDATES)


def recall(lists, test):
    """As Steck defines it: a user's hits over the most that ten slots could hold."""
    ids = pd.DataFrame({"userId": lists.user_id.astype(int), "movieId": lists.item_id.astype(int)})
    hits = test.merge(ids).userId.value_counts()
    return (hits / test.userId.value_counts().clip(upper=10)).fillna(0).mean()


def main(folder, chart):
    liked = pd.read_csv(folder / "ratings.csv").query("rating >= 4")[["userId", "movieId"]]
    is_test = np.random.default_rng(0).random(len(liked)) < 0.2
    genres = "split(nullif(genres, '(no genres listed)'), '[|]')"
    sources = {
        "items": {"path": str(folder / "movies.csv"), "columns": {"item_id": "movieId", "genres": genres}},
        "scores": {"path": "scores.parquet", "columns": {"user_id": "userId", "item_id": "movieId", "score": "rating"}},
    }
    points = []
    with scratch_and_spark() as (scratch, spark):
        liked[~is_test].to_parquet(scratch / "train.parquet")
        als_scores(spark, liked[~is_test]).to_parquet(scratch / "scores.parquet")
        project = Project(scratch).configure(COLUMNS, {"path": "train.parquet"}, **sources)
        project.run("interests")
        for weight in LAMBDAS:
            project.configure(COLUMNS, {"path": "train.parquet"}, **sources, calibration={"lambda": weight})
            divergence = project.run("calibrate").job("calibrate")["details"]["after"]["divergence"]
            points.append((divergence, recall(project.table("recommendations"), liked[is_test])))

    print_header("λ", "KL@10", "Change", "Recall@10", "Change")
    for weight, (divergence, found) in zip(LAMBDAS, points, strict=True):
        changes = divergence / points[0][0] - 1, found / points[0][1] - 1
        print_row(weight, f"{divergence:.3f}", f"{changes[0]:+.0%}", f"{found:.3f}", f"{changes[1]:+.1%}")
    x, y = zip(*points, strict=True)
    line = go.Scatter(
        x=x, y=y, text=[f"λ = {n}" for n in LAMBDAS], mode="lines+markers+text", textposition="bottom right"
    )
    axes = {"xaxis_title": "KL@10", "yaxis_title": "Recall@10", "xaxis_range": [0, 1.1 * x[0]]}
    go.Figure(line, {"template": "simple_white", "margin": {"t": 20}, **axes}).write_html(chart, {"staticPlot": True})


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
