"""Times trueup and the baseline on logs of awkward shapes, and trueup alone on other sizes and layouts.

python tests/benchmarks/shapes.py SCRATCH NAME...

Times are in seconds.
"""

import argparse
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_row
from processes import HERE, baseline, make_logs, trueup

SEED = 7


def rewrite(folder, change):
    for number, file in enumerate(sorted(folder.glob("logs/*/*.parquet"))):
        change(pl.read_parquet(file), number).write_parquet(file)


def profiled(folder, heap, **changes):
    """A run's time, and its tasks' costs from Spark's event log."""
    (folder / "tasks").mkdir()
    logging = {"enabled": "true", "dir": str(folder / "tasks"), "compress": "false", "rolling.enabled": "false"}
    spark = {"spark.driver.memory": heap, **{f"spark.eventLog.{key}": value for key, value in logging.items()}}
    whole = trueup(folder, "run", spark=spark, **changes)
    with next(folder.glob("tasks/local-*")).open() as lines:
        tasks = [json.loads(line)["Task Metrics"] for line in lines if '"SparkListenerTaskEnd"' in line[:40]]
    times = [task["Executor Run Time"] / 1e3 for task in tasks]
    return {
        "trueup": whole,
        "longest task": max(times),
        "all tasks": sum(times),
        "MB shuffled": sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks) / 1e6,
        "MB stored": sum(file.stat().st_size for file in folder.glob("warehouse/**/*.parquet")) / 1e6,
    }


def side_by_side(folder, days, script=HERE / "baseline.py", **changes):
    return {**profiled(folder, "8g", **changes), "baseline": baseline(folder, "pipeline", 0, days - 1, script=script)}


def hot_query(folder):
    """Two fifths of the lists are copies of those of the commonest query."""

    def heated(rows, _):
        hot = rows.filter(query="q0")
        copies = [hot.with_columns(pl.col("request_id") + f"-{n}") for n in range(6)]
        return pl.concat([rows, *copies])

    make_logs(folder, 2, seed=SEED)
    rewrite(folder, heated)
    return side_by_side(folder, 2)


def many_items(folder):
    """Of 21M rows, 20M have an item of their own."""

    def renamed(rows, number):
        own = pl.format("v{}-{}", pl.lit(number), pl.int_range(pl.len()))
        is_kept = pl.col("request_id").hash() % 22 == 0
        return rows.with_columns(video_id=pl.when(is_kept).then("video_id").otherwise(own))

    make_logs(folder, 21, seed=SEED)
    rewrite(folder, renamed)
    return side_by_side(folder, 21)


def wide(folder):
    """200 kept columns, which the baseline is made to keep too."""
    names, rng = [f"f{n}" for n in range(200)], np.random.default_rng(SEED)
    make_logs(folder, 2, 500_000, SEED)
    rewrite(folder, lambda rows, _: rows.with_columns(**{name: rng.random(len(rows), "float32") for name in names[4:]}))
    script = folder / "baseline.py"
    script.write_text((HERE / "baseline.py").read_text().replace('"f3",', f"*{names[3:]},"))
    return side_by_side(folder, 2, script, logs={"keep": names})


def small_files(folder):
    make_logs(folder, 2, seed=SEED)
    for file in list(folder.glob("logs/*/*.parquet")):
        for number, rows in enumerate(pl.read_parquet(file).iter_slices(1_005)):
            rows.write_parquet(file.with_stem(f"{file.stem}-{number}"))
        file.unlink()
    return side_by_side(folder, 2)


def sized(folder, rows_per_day):
    make_logs(folder, 10, rows_per_day, SEED)
    return profiled(folder, "4g")


def lists(folder, days):
    per_item = ["video_id", "rank", "click", "watch_ms", "duration_ms", "f0", "f1", "f2", "f3"]
    make_logs(folder, days, seed=SEED)
    rewrite(folder, lambda rows, _: rows.group_by(pl.exclude(per_item), maintain_order=True).agg(per_item))
    return {name: trueup(folder, name, logs={"explode": per_item}) for name in ("inspect", "ingest")}


def events(folder, days):
    make_logs(folder, days, seed=SEED)
    plays = pl.scan_parquet(folder / "logs").filter("click").select("dt", "ts", "request_id", "video_id", "watch_ms")
    plays.with_columns(pl.col("ts").dt.offset_by("40s")).collect().write_parquet(folder / "plays.parquet")
    ids = {"timestamp": "ts", "request_id": "request_id", "item_id": "video_id"}
    shown = {
        "position": "rank",
        "context": "query",
        "ranker_version": "ranker",
        "duration_seconds": "duration_ms / 1000",
    }
    played = {"clicked": "true", "watch_seconds": "watch_ms / 1000"}
    stream = {"path": "plays.parquet", "complete": True, "columns": ids | played}
    return {
        name: trueup(folder, name, logs={"columns": ids | shown}, outcomes=[stream]) for name in ("inspect", "ingest")
    }


SHAPES = {
    "hot-query": hot_query,
    "many-items": many_items,
    "wide": wide,
    "small-files": small_files,
    "start-up": partial(sized, rows_per_day=20_000),
    **{f"{n}M": partial(sized, rows_per_day=n * 100_000) for n in (10, 100)},
    **{f"{layout.__name__}-{n}M": partial(layout, days=n) for layout in (lists, events) for n in (1, 10)},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("names", nargs="+", choices=SHAPES)
    given = parser.parse_args()
    for name in given.names:
        folder = given.scratch.resolve() / name
        shutil.rmtree(folder, ignore_errors=True)
        print_row(name, *(f"{way}: {each:.0f}" for way, each in SHAPES[name](folder).items()))


if __name__ == "__main__":
    main()
