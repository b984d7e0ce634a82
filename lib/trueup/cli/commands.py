"""What each command does. Imports wait until the configuration has been read, so that a typo is reported at once."""

import json
import os
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from trueup.config import Config, Source, load_config, located, validated
from trueup.errors import TrueupError, UsageError
from trueup.graph import JOBS

if TYPE_CHECKING:
    from trueup.steps.context import Run

_DEMO_ROWS = 420_000


def execute(arguments: Namespace) -> None:
    others = {"demo": _demo, "jars": _jars, "status": _status, "init": _init, "inspect": _inspect}
    others.get(arguments.command, _jobs)(arguments)


def _init(arguments: Namespace) -> None:
    out, logs = arguments.out, arguments.logs
    if out.exists() or not out.parent.is_dir():
        raise UsageError(f"{out} {'exists' if out.exists() else 'is in no folder'}. Name a new file with --out.")
    from trueup.cli.summary import draft_text
    from trueup.lake.session import start_spark
    from trueup.steps.first_look import draft_for

    source = located(validated(Source, {"path": logs}), Path.cwd())
    _progress()(f"reading a sample of {logs}")
    with _jvm_log() as jvm_log:
        draft = draft_for(start_spark({}, jvm_log), source, logs if out.parent.samefile(".") else source.location)
    out.write_text(draft.text, encoding="utf-8")
    result = {"status": "succeeded", "config": str(out), "doubts": draft.doubts, "missing": draft.missing}
    print(json.dumps(result) if arguments.json else draft_text(result))


def _inspect(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    from trueup.cli.summary import inspection_text
    from trueup.steps.inspection import inspect_logs

    with _started(config, arguments, _progress()) as run:
        found = inspect_logs(run)
    print(json.dumps({"status": "succeeded", **found}, default=str) if arguments.json else inspection_text(found))


def _jobs(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    from trueup.cli.summary import summarise, summary_text
    from trueup.steps.pipeline import run_jobs, run_maintenance

    with _started(config, arguments, _progress()) as run:
        if arguments.command == "maintain":
            run_maintenance(run)
        else:
            run_jobs(run, JOBS if arguments.command == "run" else [arguments.command])
    summary = summarise(run)
    print(json.dumps(summary, default=str) if arguments.json else summary_text(summary))


def _status(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    from trueup.cli.summary import status_text
    from trueup.steps.status import day_statuses

    with _started(config, arguments, _progress()) as run:
        days = [asdict(day) for day in day_statuses(run)]
    print(json.dumps({"status": "succeeded", "days": days}, default=str) if arguments.json else status_text(days))


def _demo(arguments: Namespace) -> None:
    from trueup.cli.summary import comparison_text, summarise, summary_text
    from trueup.lake.java import find_java
    from trueup.simulate.logs import CONFIGURATION, write_logs
    from trueup.steps.demo import compare_with_truth
    from trueup.steps.pipeline import run_jobs

    find_java()
    progress, folder = _progress(), arguments.folder
    _refuse_foreign_folder(folder, CONFIGURATION)
    progress(f"simulating {_DEMO_ROWS:,} impressions in {folder}")
    planted = write_logs(folder, _DEMO_ROWS)
    with _started(load_config(folder / "trueup.yaml"), arguments, progress) as run:
        run_jobs(run, JOBS)
    summary, comparisons = summarise(run), compare_with_truth(run, planted)
    if arguments.json:
        truth = {name: comparison.table.to_dict("records") for name, comparison in comparisons.items()}
        print(json.dumps({**summary, "truth": truth}, default=str))
    else:
        print(*map(comparison_text, comparisons.values()), summary_text(summary), sep="\n\n")


def _jars(arguments: Namespace) -> None:
    from trueup.lake.jars import delta_jars

    paths = [str(jar) for jar in delta_jars()]
    print(json.dumps(paths) if arguments.json else ",".join(paths))


def _refuse_foreign_folder(folder: Path, demo_configuration: str) -> None:
    """An edited configuration is the user's work, so only an untouched demo is written again."""
    configuration = folder / "trueup.yaml"
    is_demo = configuration.is_file() and configuration.read_text(errors="replace") == demo_configuration
    if folder.exists() and not is_demo and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} holds files that the demo could overwrite. Name a new or empty folder.")


@contextmanager
def _started(config: Config, arguments: Namespace, progress: Callable[[str], None]) -> Iterator["Run"]:
    from trueup.steps.application import start_application
    from trueup.steps.context import Run

    given = {
        name: value
        for name in ("first_day", "last_day", "rolling", "force", "require_last_day")
        if (value := vars(arguments).get(name))
    }
    with _jvm_log() as jvm_log:
        run = Run(start_application(config, jvm_log), config, progress=progress, **given)
        progress("Spark is ready")
        yield run


@contextmanager
def _jvm_log() -> Iterator[Path]:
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


def _progress() -> Callable[[str], None]:
    started = time.monotonic()

    def report(activity: str) -> None:
        sys.stderr.write(f"[{time.monotonic() - started:4.0f} s] {activity}\n")

    return report
