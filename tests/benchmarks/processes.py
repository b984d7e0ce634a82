"""Times whole processes on the benchmark's logs."""

import os
import shlex
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

from make_logs import FIRST_DAY
from ruamel.yaml import YAML

from trueup.lake import settings
from trueup.lake.jvm_options import JAVA_OPTIONS

HERE = Path(__file__).resolve().parent
# As in an activated environment, so that spark-submit and Spark's Python workers are this one's.
ENVIRONMENT = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}


def seconds(folder, *arguments, env=None):
    """NaN for a process that fails. Its output is in the folder's `output.log`."""
    with (folder / "output.log").open("a") as log:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        ended = subprocess.run(command, cwd=folder, stdout=log, stderr=log, env=ENVIRONMENT | (env or {}))
        return float("nan") if ended.returncode else time.perf_counter() - started


def make_logs(folder, days, rows_per_day=1_000_000, seed=0):
    folder.mkdir(parents=True)
    seconds(folder, HERE / "make_logs.py", "logs", "--days", days, "--rows-per-day", rows_per_day, "--seed", seed)


def configure(folder, logs=None, **changes):
    """Writes the benchmark's configuration, with these changes to it."""
    config = YAML(typ="safe").load(HERE / "trueup.yaml") | changes
    config["logs"] |= logs or {}
    YAML(typ="safe").dump(config, folder / "trueup.yaml")


def trueup(folder, *arguments, **changes):
    configure(folder, **changes)
    return seconds(folder, "-m", "trueup", *arguments)


def floor(folder, mode, first, last):
    """Over the tables that `trueup` left."""
    configure(folder, warehouse=f"floor-{mode}")
    return seconds(folder, HERE / "floor.py", mode, "warehouse", *days(first, last))


def unchecked(folder, first, last):
    configure(folder, warehouse="unchecked")
    return seconds(folder, HERE / "unchecked.py", *days(first, last))


def days(first, last):
    return FIRST_DAY + timedelta(first), FIRST_DAY + timedelta(last)


def day_options(first, last):
    return f"--from={days(first, last)[0]}", f"--to={days(first, last)[1]}"


def baseline_warehouse(mode, is_tuned=False):
    return mode + "-tuned" * is_tuned


def baseline(folder, mode, first, last, is_tuned=False, script=HERE / "baseline.py"):
    warehouse = folder / baseline_warehouse(mode, is_tuned)
    env = {"PYSPARK_SUBMIT_ARGS": _trueups_settings()} if is_tuned else {}
    return seconds(folder, script, mode, "logs", warehouse, *days(first, last), env=env)


def _trueups_settings():
    every = settings.DEFAULTS | settings.LOCAL_DEFAULTS
    every["spark.databricks.delta.properties.defaults.dataSkippingNumIndexedCols"] = "0"
    options = [f"--conf={'spark.hadoop.' * key.startswith('parquet')}{key}={value}" for key, value in every.items()]
    return shlex.join([*options, "--driver-java-options", JAVA_OPTIONS, "pyspark-shell"])
