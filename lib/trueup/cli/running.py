"""What every command does around its work: starting Spark, showing progress and printing the summary."""

import json
import os
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from trueup.config import Config
from trueup.errors import TrueupError

if TYPE_CHECKING:
    from trueup.steps.context import Run


@contextmanager
def started(config: Config, arguments: Namespace, progress: Callable[[str], None]) -> Iterator[Run]:
    from trueup.steps.application import start_application
    from trueup.steps.context import Run

    given = {
        name: value
        for name in ("first_day", "last_day", "rolling", "force", "require_last_day")
        if (value := vars(arguments).get(name))
    }
    with spark_log() as jvm_log:
        run = Run(start_application(config, jvm_log), config, progress=progress, **given)
        progress("Spark is ready")
        yield run


@contextmanager
def spark_log() -> Iterator[Path]:
    """A file for Spark's noise, which is kept only after a crash."""
    handle, name = tempfile.mkstemp(prefix="trueup-spark-", suffix=".log")
    os.close(handle)
    log, crashed = Path(name), False
    try:
        yield log
    except Exception as error:
        crashed = not isinstance(error, TrueupError) and log.stat().st_size > 0
        if crashed:
            error.add_note(f"Spark's log is in {log}")
        raise
    finally:
        if not crashed:
            log.unlink()


def progress_printer() -> Callable[[str], None]:
    started = time.monotonic()

    def report(activity: str) -> None:
        sys.stderr.write(f"[{time.monotonic() - started:4.0f} s] {activity}\n")

    return report


def print_summary(run: Run, arguments: Namespace) -> None:
    from trueup.cli.summary import summarise, summary_text

    summary = summarise(run)
    print(json.dumps(summary, default=str) if arguments.json else summary_text(summary))
