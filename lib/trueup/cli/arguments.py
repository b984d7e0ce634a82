"""The command line's grammar."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from trueup.graph import JOBS
from trueup.handoff.split import PARTS
from trueup.handoff.trainers import FORMS, TARGETS
from trueup.limits import EARLIEST_DAY, LATEST_DAY, MAX_RANGE_DAYS

_EXIT_CODES = "Exit codes: 0 done; 2 wrong usage, configuration or input; 3 the data was refused; 1 anything else."


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    parser = ArgumentParser(
        "trueup", description="Turns impression logs into debiased training sets.", epilog=_EXIT_CODES
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, purpose: str) -> ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=f"{purpose}.", epilog=_EXIT_CODES)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        return command

    demo = add_command("demo", "Simulate biased logs, correct them, and compare with the truth")
    demo.add_argument("folder", nargs="?", type=Path, default="trueup-demo", metavar="DIR", help="default: %(default)s")
    init = add_command("init", "Read a sample of the logs and write a commented configuration")
    init.add_argument("logs", metavar="LOGS", help="a file, folder, glob or URI")
    init.add_argument("--out", type=Path, default="trueup.yaml", metavar="FILE", help="default: %(default)s")
    builders = {"run": "Run every job", **{job.name: job.purpose for job in JOBS.values()}}
    others = {
        "inspect": "Say what these logs can support and what is wrong with them",
        "export": "Write train, validation and test files for one trainer, and the serving bundle",
        "evaluate": "Train one model on raw and on corrected labels, and compare them",
        "calibrate": "Turn a model's scores into probabilities and calibrated lists",
        "report": "Write one HTML page on the biases and their corrections",
        "status": "Say which days are built, stale, failed or missing",
        "maintain": "Compact, vacuum and apply retention",
    }
    for name, purpose in (builders | others).items():
        job = add_command(name, purpose)
        job.add_argument(
            "-c", "--config", type=Path, default="trueup.yaml", metavar="FILE", help="default: %(default)s"
        )
        job.add_argument("--from", dest="first_day", type=_day, metavar="DAY", help="default: the logs' first day")
        job.add_argument(
            "--to", dest="last_day", type=_day, metavar="DAY", help="included; default: the logs' last day"
        )
        if name in builders:
            job.add_argument("--require-last-day", action="store_true", help="refuse if the day of --to has no rows")
            job.add_argument("--rolling", action=BooleanOptionalAction, help="give each day a fit of its own")
        if name in (*builders, "export", "evaluate", "calibrate"):
            job.add_argument(
                "--force",
                action=BooleanOptionalAction,
                help="publish although a check on the data's plausibility fails",
            )
        if name in ("export", "evaluate"):
            for part in PARTS[1:]:
                job.add_argument(f"--{part}-days", type=_count, metavar="N", help="default: a tenth of the days")
    _add_export_options(commands.choices["export"])
    commands.choices["evaluate"].add_argument("--judge", metavar="COLUMN", help="an outcome in logs.labels")
    commands.choices["report"].add_argument("--out", metavar="FILE", help="default: the setting `report`")
    add_command("jars", "Fetch Delta Lake's JARs and print their paths")
    add_command("java-options", "Print the JVM options that speed up spark-submit, for SPARK_SUBMIT_OPTS")

    arguments = parser.parse_args(argv)
    first_day, last_day = vars(arguments).get("first_day"), vars(arguments).get("last_day")
    if first_day and last_day and first_day > last_day:
        parser.error(f"--from {first_day} is after --to {last_day}")
    if first_day and last_day and (last_day - first_day).days >= MAX_RANGE_DAYS:
        parser.error(f"a range has at most {MAX_RANGE_DAYS:,} days")
    return arguments


def _add_export_options(export: ArgumentParser) -> None:
    export.add_argument("--trainer", required=True, choices=FORMS, metavar="NAME", help="one of: %(choices)s")
    export.add_argument("--out", required=True, metavar="DIR", help="a new folder or URI, or an earlier export")
    export.add_argument(
        "--target",
        type=lambda text: text.replace("_", "-"),
        choices=TARGETS,
        help="default: watch-time, or clicks where that is not mapped",
    )
    export.add_argument("--position", choices=["ipw", "feature"], default="ipw", help="default: %(default)s")
    export.add_argument(
        "--negative-rate", type=_rate, default=1.0, metavar="SHARE", help="the share of unclicked training rows to keep"
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"`{text}` is not a whole number from 1 up")
    return int(text)


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 1e-6 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"`{text}` is not a share from 0.000001 to 1")


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"`{text}` is not a day. Write it as 2026-03-02") from None
    if not EARLIEST_DAY <= day <= LATEST_DAY:
        raise ArgumentTypeError(f"{day} is not between {EARLIEST_DAY} and {LATEST_DAY}")
    return day
