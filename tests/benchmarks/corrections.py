"""Trains LightGBM on raw labels, on trueup's exports and on unbiased data, in several simulated worlds.

python tests/benchmarks/corrections.py [--seeds 3] [--torch PYTHON]
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

import lightgbm
import pandas as pd
from harness import print_header, print_row, scratch_and_spark
from worlds import COLUMNS, FEATURES, WORLDS, World

from project import ROOT, Project
from videos import export

TREES, ROUNDS = {"num_leaves": 8, "min_data_in_leaf": 200, "num_threads": 2, "verbosity": -1}, 200


def trained_on(rows, value, asked):
    data = lightgbm.Dataset(rows[FEATURES], value / (1 + value), weight=1 + value)
    return lightgbm.train({"objective": "cross_entropy", **TREES}, data, ROUNDS).predict(asked[FEATURES])


def recalls(python, folder):
    command = [python, Path(__file__).with_name("softmaxes.py"), folder]
    paths = {"PYTHONPATH": f"{ROOT / 'lib'}:{ROOT / 'docs' / 'examples'}"}
    return json.loads(subprocess.run(command, env=os.environ | paths, stdout=subprocess.PIPE, check=True).stdout)


def measure(folder, biases, seed, given):
    world = World(biases, seed)
    log, asked = world.log(given.requests), world.items.assign(position_feature=-1)
    project = Project(folder).write_days(log).configure(COLUMNS, {"date_partition": "dt", "keep": FEATURES})
    exports = {way: export(project, way, "--trainer", "lightgbm", "--position", way) for way in ("ipw", "feature")}
    train = log.head(exports["ipw"].spec["rows"]["train"])
    scores = {
        **{name: trained_on(train, train[name].astype(float), asked) for name in ("click", "watched", "unbiased")},
        **{way: files.lightgbm(ROUNDS, **TREES)(asked) for way, files in exports.items()},
    }
    figures = {name: world.ndcg(each) for name, each in scores.items()}
    figures |= {f"bait {name}": world.clickbait_in_top_ten(each) for name, each in scores.items()}
    if given.torch:
        towers = export(project, "towers", "--trainer", "two-tower", "--target", "clicks")
        figures |= recalls(given.torch, towers.folder)
    return figures


def regained(means, raw, corrected, best):
    gap = means[best] - means[raw]
    return f"{(means[corrected] - means[raw]) / gap:.0%}" if gap > 0.002 else "no gap"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=50_000)
    parser.add_argument("--only", choices=WORLDS, action="append")
    parser.add_argument("--torch", metavar="PYTHON", help="the Python of an environment with PyTorch")
    given = parser.parse_args()
    with scratch_and_spark() as (scratch, _):
        worlds = {
            name: pd.DataFrame(measure(scratch / f"{name} {n}", WORLDS[name], n, given) for n in range(given.seeds))
            for name in given.only or WORLDS
        }
    models = {
        "click": "Clicks",
        "watched": "Raw watch time",
        "ipw": "ipw",
        "feature": "Feature",
        "unbiased": "Unbiased",
    }
    print_header("World", *models.values(), "Gap from clicks", "Gap from watch time", "Clickbait in the top 10")
    for name, runs in worlds.items():
        means = runs.mean()
        gaps = [
            ", ".join(regained(means, raw, way, "unbiased") for way in ("ipw", "feature"))
            for raw in ("click", "watched")
        ]
        bait = f"{means['bait click']:.1f} to {means['bait ipw']:.1f}, {means['bait feature']:.1f}"
        print_row(name, *(f"{means[model]:.4f}" for model in models), *gaps, bait)
    if given.torch:
        print_header("World", "In-batch", "With logQ", "Full softmax", "Gap regained")
        for name, runs in worlds.items():
            means, kinds = runs.mean(), ("in-batch", "logQ", "full")
            print_row(name, *(f"{means[kind]:.3f}" for kind in kinds), regained(means, *kinds))


if __name__ == "__main__":
    main()
