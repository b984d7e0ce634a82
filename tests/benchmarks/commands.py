"""Times the other commands, and a day as the DAG runs it, on the tables that speed.py left.

python tests/benchmarks/commands.py SCRATCH
"""

import sys
from pathlib import Path

from harness import print_row
from processes import HERE, day_options, seconds, trueup

from trueup.lake.jvm_options import PORTABLE_OPTIONS, SUBMIT_VARIABLE

folder = Path(sys.argv[1]).resolve()
day, days = day_options(28, 28), day_options(26, 28)
commands = [
    ["--help"],
    ["demo"],
    ["init", "logs", "--out", "guessed.yaml"],
    ["status", *day],
    ["report"],
    ["export", "--trainer", "lightgbm", "--out", "export", *days],
    ["evaluate", *days],
]
for command in commands:
    print_row(command[0], f"{trueup(folder, *command):.1f} s")

submit = "-c", "import os, sys; os.execvp('spark-submit', sys.argv[1:])", "spark-submit", "--driver-memory", "8g"
options = {SUBMIT_VARIABLE: PORTABLE_OPTIONS}
for job in ("ingest", "propensity", "duration", "frequency", "training_set"):
    script = HERE.parents[1] / "jobs" / f"{job}.py"
    print_row(f"spark-submit {job}", f"{seconds(folder, *submit, script, *day, env=options):.0f} s")
