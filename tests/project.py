"""A folder with logs and a configuration, driven through the command line and read without Spark."""

import contextlib
import io
import json
import os
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from deltalake import DeltaTable
from ruamel.yaml import YAML

from trueup.cli import main

ROOT = Path(__file__).parents[1]
# Short queries end before the optimising compiler would pay for itself.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m"


@dataclass
class Outcome:
    code: int
    summary: dict
    error: str

    def job(self, name):
        return next(job for job in self.summary["jobs"] if job["job"] == name)


class Project:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.config = self.folder / "trueup.yaml"
        self.warehouse = self.folder / "warehouse"

    def configure(self, columns, logs=None, **settings):
        self.folder.mkdir(parents=True, exist_ok=True)
        logs = {"path": "logs", "columns": columns, **(logs or {})}
        YAML(typ="safe").dump({"warehouse": "warehouse", "logs": logs, **settings}, self.config)
        return self

    def write_days(self, log):
        """One folder a day, with nanosecond times as pandas writes them."""
        for day, rows in log.groupby(log.ts.dt.date):
            folder = self.folder / "logs" / f"dt={day}"
            folder.mkdir(parents=True, exist_ok=True)
            rows.to_parquet(folder / "part.parquet", index=False)
        return self

    def attempt(self, command="run", *arguments):
        out, error = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(error):
            code = main([command, "-c", str(self.config), "--json", *arguments])
        return Outcome(code, json.loads(out.getvalue()), error.getvalue())

    def run(self, command="run", *arguments):
        outcome = self.attempt(command, *arguments)
        assert outcome.code == 0, outcome.error
        return outcome

    def table(self, name):
        return pl.read_delta(str(self.warehouse / name)).to_pandas()

    def start(self, *arguments, command=(sys.executable, "-m", "trueup", "run")):
        """The command in a process group of its own, with its output in `process.log`."""
        log = self.folder / f"process-{uuid.uuid4().hex}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*command, "-c", self.config, *arguments],
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
                env={**os.environ, "JAVA_TOOL_OPTIONS": QUICK_JVM},
            )
        process.log = log
        return process

    def version(self, name):
        return DeltaTable(self.warehouse / name).version()


def in_order(rows):
    """The same rows give the same frame, whatever order they were stored in."""
    rows = rows[sorted(rows)]
    return rows.iloc[rows.astype(str).reset_index(drop=True).sort_values(list(rows)).index].reset_index(drop=True)


def assert_same_rows(left, right, table="training_set"):
    pd.testing.assert_frame_equal(in_order(left.table(table)), in_order(right.table(table)), check_exact=True)


def assert_succeeds(process):
    assert process.wait(600) == 0, process.log.read_text()[-4000:]


def wait_until(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, "the process has ended"
        time.sleep(0.01)


def public_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the public sample {name} is not on this machine")
    return str(path)
