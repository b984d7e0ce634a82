"""Trains one LightGBM model on each watch-time label, on Kuaishou's KuaiRand-Pure.

python tests/benchmarks/kuairand.py FOLDER   # with log/*.parquet and video_features_basic_pure.csv
"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from harness import print_header, print_row, scratch_and_spark

from project import Project
from trueup.serving import Bundle
from videos import export

COLUMNS = {
    "timestamp": "time_ms",
    "user_id": "user_id",
    "item_id": "video_id",
    "watch_seconds": "play_time_ms / 1000",
    "duration_seconds": "duration_ms / 1000",
}
KEY = ["user_id", "video_id", "time_ms"]
TREES = {"learning_rate": 0.05, "num_leaves": 31, "min_data_in_leaf": 100, "cat_smooth": 30, "verbosity": -1}


def read_log(folder):
    log = pd.read_parquet(folder / "log")[
        [*KEY, "tab", "duration_ms", "play_time_ms", "is_click", "long_view", "is_like"]
    ]
    log = log.astype("int64")
    videos = pd.read_csv(folder / "video_features_basic_pure.csv")[["video_id", "author_id", "tag"]]
    log = log.sort_values("play_time_ms").drop_duplicates(KEY, keep="last").merge(videos, how="left")
    categories = {
        f"_{name}": log[name].astype("category") for name in ("user_id", "video_id", "author_id", "tag", "tab")
    }
    return log.assign(**categories, _duration=log.duration_ms, seconds=log.play_time_ms / 1000)


def exported(project, log, name, target, label="d2q"):
    project.configure(COLUMNS, {"path": project.logs}, duration={"label": label})
    files, parts = export(project, name, "--trainer", "lightgbm", "--target", target, "--test-days", "2"), []
    for part in map(files.part, ["train", "validation", "test"]):
        ids = [part.user_id, part.item_id, part.timestamp.dt.as_unit("ms")]
        keys = dict(zip(KEY, (column.astype("int64") for column in ids), strict=True))
        parts.append(part[["label", "weight"]].assign(**keys).merge(log, on=KEY).sort_values(KEY, ignore_index=True))
    return parts, Bundle(files.folder)


def scores(parts, test, objective):
    features = [name for name in test if name.startswith("_")]
    train, validation = (lightgbm.Dataset(part[features], part.label, weight=part.weight) for part in parts[:2])
    stop = lightgbm.early_stopping(20, verbose=False)
    model = lightgbm.train({**TREES, "objective": objective}, train, 1_000, [validation], callbacks=[stop])
    return model.predict(test[features], raw_score=True)


def gauc(test, score, outcome):
    """Each user's AUC, weighted by rows. The error is a bootstrap's over users."""
    ranks = pd.Series(score).groupby(test.user_id).rank()
    users = test.assign(hits=ranks * test[outcome]).groupby("user_id")
    rows, positives = users.size(), users[outcome].sum().astype(float)
    auc = ((users.hits.sum() - positives * (positives + 1) / 2) / (positives * (rows - positives))).dropna()
    weights = np.random.default_rng(0).exponential(size=(200, len(auc))) * rows[auc.index].to_numpy()
    return f"{np.average(auc, weights=rows[auc.index]):.3f} ± {(weights @ auc / weights.sum(axis=1)).std():.3f}"


def xauc(truth, seconds):
    one, other = np.random.default_rng(0).integers(len(truth), size=(2, 2_000_000))
    true_order = np.sign(truth[one] - truth[other])
    return (1 + (true_order * np.sign(seconds[one] - seconds[other]))[true_order != 0].mean()) / 2


def main(folder):
    log = read_log(folder)
    with scratch_and_spark() as (scratch, _):
        project = Project(scratch)
        project.logs = str(folder / "log")
        parts, bundle = exported(project, log, "exact", "watch-time")
        test, results = parts[2], {}
        raw = scores([part.assign(label=part.seconds, weight=1) for part in parts], test, "regression")
        results["Raw watch time, squared loss"] = raw, raw
        weighted = [part.assign(label=part.is_click, weight=part.seconds.where(part.is_click > 0, 1)) for part in parts]
        published = scores(weighted, test, "cross_entropy")
        results["Weighted regression, as published"] = published, np.exp(published)
        exact = scores(parts, test, "cross_entropy")
        results["`--target watch-time`"] = exact, bundle.watch_seconds(exact)
        for label in ("d2q", "d2co", "completion"):
            parts, bundle = exported(project, log, label, "duration", label)
            predicted = scores(parts, test, "regression")
            seconds = bundle.seconds_from_label(predicted, test.duration_ms / 1000)
            results[f"`--target duration`, `{label}`"] = predicted, seconds
    is_timed = (test.duration_ms > 0).to_numpy()
    truth = test.seconds.to_numpy()[is_timed]
    print(f"{len(test):,} test rows")
    print_header("Label", "GAUC, `long_view`", "GAUC, likes", "XAUC", "MAE")
    for name, (score, seconds) in results.items():
        errors = f"{xauc(truth, seconds[is_timed]):.3f}", f"{np.abs(seconds[is_timed] - truth).mean():.1f} s"
        print_row(name, gauc(test, score, "long_view"), gauc(test, score, "is_like"), *errors)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
