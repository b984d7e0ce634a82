"""Times trueup and the hand-written baseline as whole processes, in turn: a backfill, then one more day.

python tests/benchmarks/speed.py SCRATCH [--days 28] [--rows-per-day 1000000]
"""

import argparse
import shutil
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

from make_logs import FIRST_DAY

HERE = Path(__file__).resolve().parent


def seconds(folder, *arguments):
    with (folder / "output.log").open("a") as log:
        started = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, stdout=log, stderr=log, check=True)
        return time.perf_counter() - started


def compare(folder, first, last):
    ours = seconds(folder, "-m", "trueup", "run", "--from", first, "--to", last)
    theirs = seconds(folder, HERE / "baseline.py", "pipeline", "logs", folder / "baseline", first, last)
    return f"{theirs:.0f} s | {ours:.0f} s | {theirs / ours:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="a new folder")
    parser.add_argument("--days", type=int, default=28)
    parser.add_argument("--rows-per-day", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    folder = given.scratch.resolve()
    folder.mkdir(parents=True)
    shutil.copy(HERE / "trueup.yaml", folder)
    size = "--days", given.days + 1, "--rows-per-day", given.rows_per_day, "--seed", given.seed
    seconds(folder, HERE / "make_logs.py", "logs", *size)

    # Both fetch their JARs before the clock starts.
    seconds(folder, "-m", "trueup", "jars")
    seconds(folder, HERE / "baseline.py", "copy", "logs", folder / "warm-up", FIRST_DAY, FIRST_DAY)

    next_day = FIRST_DAY + timedelta(given.days)
    print("| Work | Baseline | trueup | Ratio |\n|---|---|---|---|")
    print(f"| Backfill of {given.days} days | {compare(folder, FIRST_DAY, next_day - timedelta(1))} |", flush=True)
    print(f"| One more day | {compare(folder, next_day, next_day)} |")


if __name__ == "__main__":
    main()
