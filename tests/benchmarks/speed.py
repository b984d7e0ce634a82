"""Times trueup, the hand-written baseline and a plain copy as whole processes, in turn: a backfill, then one more day.

python tests/benchmarks/speed.py SCRATCH [--days 28] [--rows-per-day 1000000]
"""

import argparse
from functools import partial
from pathlib import Path

from harness import print_header, print_row
from processes import baseline, day_options, floor, make_logs, trueup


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

    ranges = (0, next_day - 1), (next_day, next_day)
    print_header("Way", f"Backfill of {given.days} days", "One more day")
    ways = {
        "trueup": lambda *days: trueup(folder, "run", *day_options(*days)),
        **{mode: partial(baseline, folder, mode) for mode in ("pipeline", "copy")},
        **{
            f"{mode}, with trueup's settings": partial(baseline, folder, mode, is_tuned=True)
            for mode in ("pipeline", "copy")
        },
        **{f"floor: {mode}": partial(floor, folder, mode) for mode in ("store", "scan")},
    }
    for name, way in ways.items():
        print_row(name, *(f"{way(*each):.0f} s" for each in ranges))
        if name == "trueup":
            # Straight after the full window, since a machine's speed drifts.
            for day in (next_day - 1, next_day):
                short = trueup(folder, "run", *day_options(day, day), warehouse="short", window_days=2)
            print_row("trueup, with a 2-day window", "", f"{short:.0f} s")


if __name__ == "__main__":
    main()
