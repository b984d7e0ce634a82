"""Times trueup, the hand-written baseline and a plain copy as whole processes, in turn: a backfill, then one more day.

python tests/benchmarks/speed.py SCRATCH [--days 28] [--rows-per-day 1000000]
"""

import argparse
import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_header, print_row
from polars.testing import assert_frame_equal
from processes import baseline, baseline_warehouse, day_options, days, floor, make_logs, trueup, unchecked

DAILY_TURNS = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="a new folder")
    parser.add_argument("--days", type=int, default=28)
    parser.add_argument("--rows-per-day", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    folder, next_day = given.scratch.resolve(), given.days
    make_logs(folder, given.days + 1, given.rows_per_day, given.seed)

    # Both fetch their JARs before the clock starts.
    trueup(folder, "jars")
    baseline(folder, "copy", -1, -1)

    backfill, daily = (0, next_day - 1), (next_day, next_day)
    print_header("Way", f"Backfill of {given.days} days", "One more day")
    # Those that are compared run next to each other, since a machine's speed drifts.
    bare, ours = unchecked(folder, *backfill), trueup(folder, "run", *day_options(*backfill))
    theirs, tuned = (baseline(folder, "pipeline", *backfill, is_tuned) for is_tuned in (False, True))
    bare_day, full, short, their_day, tuned_day = daily_runs(folder, next_day)
    print_row("trueup's steps, with no checks, hashes, record or report", f"{bare:.0f} s", bare_day)
    print_row("trueup", f"{ours:.0f} s", full)
    print_row("trueup, with a 2-day window", "", short)
    print_row("pipeline", f"{theirs:.0f} s", their_day)
    print_row("pipeline, with trueup's settings", f"{tuned:.0f} s", tuned_day)
    ways = {
        "copy": partial(baseline, folder, "copy"),
        "copy, with trueup's settings": partial(baseline, folder, "copy", is_tuned=True),
        **{f"floor: {mode}": partial(floor, folder, mode) for mode in ("store", "scan")},
    }
    for name, way in ways.items():
        print_row(name, *(f"{way(*each):.0f} s" for each in (backfill, daily)))
    for day in days(0, next_day):
        assert_unchecked_rows_are_trueups(folder, day)


def daily_runs(folder, day):
    """The median and range of several turns, each from the same tables. A failed turn makes them NaN."""
    short = partial(trueup, folder, "run", warehouse="short", window_days=2)
    short(*day_options(day - 1, day - 1))
    by_warehouse = {
        "unchecked": partial(unchecked, folder, day, day),
        "warehouse": partial(trueup, folder, "run", *day_options(day, day)),
        "short": partial(short, *day_options(day, day)),
        baseline_warehouse("pipeline"): partial(baseline, folder, "pipeline", day, day),
        baseline_warehouse("pipeline", is_tuned=True): partial(baseline, folder, "pipeline", day, day, is_tuned=True),
    }
    times = {name: [] for name in by_warehouse}
    for name in by_warehouse:
        (folder / name).rename(folder / f"{name}-before")
    for _ in range(DAILY_TURNS):
        for name, way in by_warehouse.items():
            shutil.rmtree(folder / name, ignore_errors=True)
            shutil.copytree(folder / f"{name}-before", folder / name, copy_function=os.link)
            times[name].append(way())
    return ["{:.0f} s ({:.0f} to {:.0f})".format(*np.quantile(each, [0.5, 0, 1])) for each in times.values()]


def assert_unchecked_rows_are_trueups(folder, day):
    """Its time says nothing about trueup unless it gives the same values."""
    bare, ours = (
        pl.scan_delta(str(folder / name / "training_set")).filter(event_date=day).drop("fit_id", "^.*_hash$").collect()
        for name in ("unchecked", "warehouse")
    )
    assert len(ours)
    assert_frame_equal(bare, ours, check_row_order=False, check_column_order=False, check_exact=True)


if __name__ == "__main__":
    main()
