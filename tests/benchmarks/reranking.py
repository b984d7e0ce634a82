"""Times `trueup calibrate`, as a whole process, against greedy loops over users, and compares their lists.

python tests/benchmarks/reranking.py [--users 100000]

The loops run on a sample of the users, with their input in memory, and their times are scaled up.
"""

import argparse
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from harness import print_header, print_row

from greedy import greedy
from project import Project
from trueup.serving.batches import rerank_batches

ITEMS, GENRES, CANDIDATES, HISTORY, SAMPLED_USERS = 20_000, 20, 200, 10, 500


def write_inputs(project, users):
    rng = np.random.default_rng(0)
    tags = [[f"g{n:02}" for n in sorted(rng.choice(GENRES, rng.integers(1, 4), False))] for _ in range(ITEMS)]
    pd.DataFrame({"item": range(ITEMS), "tags": tags}).to_parquet(project.folder / "items.parquet")
    history = {"user": np.arange(users).repeat(HISTORY), "item": rng.integers(ITEMS, size=users * HISTORY)}
    pd.DataFrame(history).to_parquet(project.folder / "log.parquet")
    items = (rng.integers(ITEMS, size=(users, 1)) + 97 * np.arange(CANDIDATES)) % ITEMS
    scores = {"user": np.arange(users).repeat(CANDIDATES), "item": items.ravel(), "score": rng.normal(size=items.size)}
    pd.DataFrame(scores).to_parquet(project.folder / "scores.parquet")
    ids = {"user_id": "user", "item_id": "item"}
    project.configure(
        {"timestamp": "date'2026-01-01'", "clicked": "true", **ids},
        {"path": "log.parquet"},
        items={"path": "items.parquet", "columns": {"item_id": "item", "genres": "tags"}},
        scores={"path": "scores.parquet", "columns": {"score": "score", **ids}},
    )
    return tags, items, scores["score"].reshape(items.shape)


def numpy_greedy(scores, genres, interests, top_k, weight):
    wanted, chosen = np.array(list(interests.values())), []
    shares = np.array([[(name in tags) / len(tags) for name in interests] for tags in genres])
    for size in range(1, top_k + 1):
        mixes = 0.99 * (shares[chosen].sum(axis=0) + shares) / size + 0.01 * wanted
        value = (1 - weight) * np.asarray(scores) + weight * np.log(mixes) @ wanted
        value[chosen] = -np.inf
        chosen.append(value.argmax())
    return chosen


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    users = parser.parse_args().users
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(scratch)
        tags, items, scores = write_inputs(project, users)

        def command(name):
            subprocess.run([sys.executable, "-m", "trueup", name], cwd=scratch, stdout=sys.stderr, check=True)

        command("interests")
        whole, _ = timed(lambda: command("calibrate"))
        lists, mixes = (
            pl.read_delta(str(project.warehouse / table))
            .cast({"user_id": int})
            .filter(pl.col("user_id") < SAMPLED_USERS)
            for table in ("recommendations", "user_interests")
        )
    ours = lists.sort("user_id", "rank")["item_id"].cast(int).to_numpy().reshape(-1, 10)
    inputs, rows = [], []
    for user in range(SAMPLED_USERS):
        own, genres = scores[user], [tags[item] for item in items[user]]
        mix = mixes.filter(user_id=user).select("genre", "share")
        inputs.append((((own - own.min()) / np.ptp(own)).tolist(), genres, dict(mix.iter_rows())))
        offered = [{"score": score, "item_id": "", "genres": names} for score, names in zip(own, genres, strict=True)]
        rows.append({"user_id": str(user), "candidates": offered, "interests": mix.to_dicts()})
    batches = [pa.RecordBatch.from_pylist(rows)] * (users // SAMPLED_USERS)

    print_header("Way", "Seconds", "Same lists")
    for name, loop in {"Plain Python loop": greedy, "NumPy for each user": numpy_greedy}.items():
        seconds, theirs = timed(lambda loop=loop: [loop(*each, 10, 0.5) for each in inputs])
        same = (np.take_along_axis(items[:SAMPLED_USERS], np.array(theirs), 1) == ours).all(axis=1)
        print_row(name, f"{seconds * users / SAMPLED_USERS:,.0f}", f"{same.sum()} of {SAMPLED_USERS}")
    print_row(
        "trueup's re-ranker, one core", f"{timed(lambda: list(rerank_batches(batches, None, 10, [0.5])))[0]:.1f}", ""
    )
    print_row("`trueup calibrate`, whole process", f"{whole:.0f}", "")


if __name__ == "__main__":
    main()
