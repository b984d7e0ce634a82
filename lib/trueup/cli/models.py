"""The commands that work with a model: `export`, `evaluate` and `calibrate`."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from trueup.cli.running import print_summary, progress_printer, started
from trueup.config import Config, absolute_location, load_config
from trueup.errors import UsageError
from trueup.handoff.trainers import Recipe


def export(arguments: Namespace) -> None:
    config, out = load_config(arguments.config), absolute_location(arguments.out, Path.cwd())
    target = arguments.target or ("watch-time" if "watch_seconds" in config.mapped else "clicks")
    recipe = Recipe(arguments.trainer, target, arguments.position, arguments.negative_rate)
    from trueup.steps import export as step

    step.check_request(config, recipe, out)
    _run(config, arguments, partial(step.export, recipe=recipe, out=out, **_split(arguments)))


def evaluate(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    from trueup.steps import evaluate as step

    step.check_request(config, arguments.judge)
    _run(config, arguments, partial(step.evaluate, judge=arguments.judge, **_split(arguments)))


def calibrate(arguments: Namespace) -> None:
    config = load_config(arguments.config)
    if config.scores is None:
        raise UsageError("`trueup calibrate` reads a model's scores. Add a `scores` section to the configuration.")
    from trueup.steps import calibrate as step

    _run(config, arguments, partial(step.calibrate, source=config.scores))


def _split(arguments: Namespace) -> dict[str, Any]:
    return {"validation_days": arguments.validation_days, "test_days": arguments.test_days}


def _run(config: Config, arguments: Namespace, body: Callable[..., None]) -> None:
    from trueup.steps.pipeline import run_alone

    with started(config, arguments, progress_printer()) as run:
        run_alone(run, arguments.command, body)
    print_summary(run, arguments)
