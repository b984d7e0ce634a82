"""The command line's grammar."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from trueup.graph import JOBS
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
            job.add_argument(
                "--force",
                action=BooleanOptionalAction,
                help="publish although a check on the data's plausibility fails",
            )
    add_command("jars", "Fetch Delta Lake's JARs and print their paths")

    arguments = parser.parse_args(argv)
    first_day, last_day = vars(arguments).get("first_day"), vars(arguments).get("last_day")
    if first_day and last_day and first_day > last_day:
        parser.error(f"--from {first_day} is after --to {last_day}")
    if first_day and last_day and (last_day - first_day).days >= MAX_RANGE_DAYS:
        parser.error(f"a range has at most {MAX_RANGE_DAYS:,} days")
    return arguments


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"`{text}` is not a day. Write it as 2026-03-02") from None
    if not EARLIEST_DAY <= day <= LATEST_DAY:
        raise ArgumentTypeError(f"{day} is not between {EARLIEST_DAY} and {LATEST_DAY}")
    return day
