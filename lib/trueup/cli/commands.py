"""What each command does. Imports wait until the configuration has been read, so that a typo is reported at once."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from trueup.cli import models
from trueup.cli.running import print_summary, progress_printer, spark_log, started
from trueup.config import Source, absolute_location, load_config, located, validated
from trueup.errors import UsageError
from trueup.graph import JOBS
from trueup.lake.jvm_options import PORTABLE_OPTIONS

_DEMO_ROWS = 420_000


def execute(arguments: Namespace) -> None:
    others = {"demo": _demo, "jars": _jars, "status": _status, "init": _init, "inspect": _inspect}
    others |= {"export": models.export, "evaluate": models.evaluate, "calibrate": models.calibrate, "report": _report}
    others |= {"java-options": _java_options}
    others.get(arguments.command, _jobs)(arguments)


def _init(arguments: Namespace) -> None:
    out, logs = arguments.out, arguments.logs
    if out.exists() or not out.parent.is_dir():
        raise UsageError(f"{out} {'exists' if out.exists() else 'is in no folder'}. Name a new file with --out.")
    from trueup.cli.summary import draft_text
    from trueup.lake.session import start_spark
    from trueup.steps.first_look import draft_for

    source = located(validated(Source, {"path": logs}), Path.cwd())
    progress_printer()(f"reading a sample of {logs}")
    with spark_log() as jvm_log:
        draft = draft_for(start_spark({}, jvm_log), source, logs if out.parent.samefile(".") else source.location)
    out.write_text(draft.text, encoding="utf-8")
    result = {"status": "succeeded", "config": str(out), "doubts": draft.doubts, "missing": draft.missing}
    print(json.dumps(result) if arguments.json else draft_text(result))


def _inspect(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    from trueup.cli.summary import inspection_text
    from trueup.steps.inspection import inspect_logs

    with started(config, arguments, progress_printer()) as run:
        found = inspect_logs(run)
    print(json.dumps({"status": "succeeded", **found}, default=str) if arguments.json else inspection_text(found))


def _jobs(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    from trueup.steps.pipeline import run_jobs, run_maintenance
    from trueup.steps.report import add_report

    with started(config, arguments, progress_printer()) as run:
        if arguments.command == "maintain":
            run_maintenance(run)
        else:
            run_jobs(run, JOBS if arguments.command == "run" else [arguments.command])
        if arguments.command == "run":
            add_report(run)
    print_summary(run, arguments)


def _report(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    out = absolute_location(arguments.out or str(config.report), Path.cwd())
    from trueup.steps.report import write_report

    with started(config, arguments, progress_printer()) as run:
        write_report(run, out)
    print(json.dumps({"status": "succeeded", "report": out}) if arguments.json else f"The report is {out}")


def _status(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    from trueup.cli.summary import status_text
    from trueup.steps.status import day_statuses

    with started(config, arguments, progress_printer()) as run:
        days = [asdict(day) for day in day_statuses(run)]
    print(json.dumps({"status": "succeeded", "days": days}, default=str) if arguments.json else status_text(days))


def _demo(arguments: Namespace) -> None:
    from trueup.cli.summary import comparison_text, summarise, summary_text
    from trueup.lake.java import find_java
    from trueup.simulate.logs import CONFIGURATION, write_logs
    from trueup.steps.demo import compare_with_truth, run_demo

    find_java()
    progress, folder = progress_printer(), arguments.folder
    _refuse_foreign_folder(folder, CONFIGURATION)
    progress(f"simulating {_DEMO_ROWS:,} impressions in {folder}")
    planted = write_logs(folder, _DEMO_ROWS)
    with started(load_config(folder / "trueup.yaml"), arguments, progress) as run:
        run_demo(run)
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


def _java_options(arguments: Namespace) -> None:
    print(json.dumps(PORTABLE_OPTIONS.split()) if arguments.json else PORTABLE_OPTIONS)


def _refuse_foreign_folder(folder: Path, demo_configuration: str) -> None:
    """An edited configuration is the user's work, so only an untouched demo is written again."""
    configuration = folder / "trueup.yaml"
    is_demo = configuration.is_file() and configuration.read_text(errors="replace") == demo_configuration
    if folder.exists() and not is_demo and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} holds files that the demo could overwrite. Name a new or empty folder.")
