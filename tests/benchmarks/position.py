"""Measures the error of trueup's position curves, and of ultr-bias-toolkit's AllPairs, on the same simulated logs.

python tests/benchmarks/position.py [--seeds 12] [--only NAME] [--toolkit PYTHON]
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np
from harness import scratch_and_spark

from curves import fit_curves, relative_error
from trueup.simulate.rankers import SCENARIOS, simulate

BOT_LIMIT = 10


def start_toolkit(python):
    command = [python, Path(__file__).with_name("toolkit_all_pairs.py")]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )


def measure(spark, toolkit, scratch, scenario, seed):
    log, truth = simulate(scenario, seed), scenario.truth
    if toolkit:
        theirs = {"query_id": log.context, "doc_id": log.item_id, "click": log.clicked.astype(int)}
        log[["position"]].assign(**theirs).to_parquet(scratch / "log.parquet")
        print(scratch / "log.parquet", file=toolkit.stdin, flush=True)
    rows, _ = fit_curves(spark, log, bot_limit=scenario.bot_share and BOT_LIMIT, swaps=scenario.swapped_share > 0)
    coverage = ((rows.lower <= truth) & (truth <= rows.upper))[1:].mean()
    their_error = relative_error(json.loads(toolkit.stdout.readline()), truth) if toolkit else np.nan
    return relative_error(rows.propensity, truth), coverage, their_error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--only", choices=SCENARIOS, action="append")
    parser.add_argument("--toolkit", metavar="PYTHON", help="the Python of an environment with ultr-bias-toolkit")
    given = parser.parse_args()
    toolkit = given.toolkit and start_toolkit(given.toolkit)
    with scratch_and_spark() as (scratch, spark):
        print("| Log | Rows | trueup | Coverage | AllPairs |\n|---|---|---|---|---|")
        for name in given.only or SCENARIOS:
            scenario = SCENARIOS[name]
            runs = np.array([measure(spark, toolkit, scratch, scenario, 100 + n) for n in range(given.seeds)])
            ours, _, theirs = np.sqrt((runs**2).mean(axis=0))
            figures = f"{ours:.1%} | {runs[:, 1].mean():.0%} | {theirs:.1%}"
            print(f"| {name} | {scenario.rows / 1e6:g}M | {figures} |", flush=True)


if __name__ == "__main__":
    main()
