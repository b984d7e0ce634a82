"""From a YAML file to a checked configuration with absolute paths."""

import re
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from trueup.config.settings import Config
from trueup.config.sources import Source
from trueup.contracts import contract
from trueup.errors import UsageError

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_GLOB_CHARACTER = re.compile(r"[*?\[\]{}\\]")
_UNSTORABLE_CHARACTER = re.compile(r"[ ,;{}()\n\t=]")


def load_config(path: Path) -> Config:
    try:
        config = validated(Config, YAML(typ="safe").load(path.read_bytes()), f"{path}: ")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Name the configuration file with -c.") from error
    except YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {error}") from error
    return _with_absolute_paths(config, path.resolve().parent)


def validated[M: BaseModel](section: type[M], given: object, place: str = "") -> M:
    try:
        settings = section.model_validate(given)
    except ValidationError as error:
        raise UsageError("\n".join(f"{place}{_describe(problem)}" for problem in error.errors())) from error
    if isinstance(settings, Config):
        _check_carried_names(settings.logs.carried)
    return settings


def _describe(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    wording = {"missing": "this key is required", "model_type": "expected keys and values"}
    message = wording.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{key}: {message}" if key else message


def _check_carried_names(names: list[str]) -> None:
    lowered = [name.lower() for name in names]
    for name in names:
        if name.lower() in contract("training_set").names or name.startswith("_trueup"):
            raise UsageError(
                f"`{name}` in logs.keep or logs.labels is the name of a column that trueup writes. Remove it."
            )
        if lowered.count(name.lower()) > 1:
            raise UsageError(f"`{name}` is listed twice in logs.keep and logs.labels. Remove one.")
        if _UNSTORABLE_CHARACTER.search(name):
            raise UsageError(
                f"`{name}` in logs.keep or logs.labels cannot name a Delta column, since it holds a space or one of "
                ",;{}()=. These lists take column names, not expressions. Write a space in a name as `_`."
            )


def _with_absolute_paths(config: Config, folder: Path) -> Config:
    warehouse = config.warehouse and absolute_location(config.warehouse, folder)
    home = Path(warehouse) if warehouse and not _URI.match(warehouse) else folder
    report = absolute_location(config.report or str(home / "trueup-report.html"), folder)
    logs = located(config.logs, folder)
    if logs.path and warehouse and Path(warehouse).is_relative_to(logs.path):
        raise UsageError(
            f"The warehouse is inside logs.path ({logs.path}) and would be read as logs. Move one of them."
        )
    items = config.items and located(config.items, folder)
    outcomes = [located(stream, folder) for stream in config.outcomes]
    scores = config.scores and located(config.scores, folder)
    sources = {"logs": logs, "items": items, "outcomes": outcomes, "scores": scores}
    return config.model_copy(update={"warehouse": warehouse, "report": report, **sources})


def absolute_location(location: str, folder: Path) -> str:
    return location.rstrip("/") if _URI.match(location) else str(_absolute(location, folder))


def located[S: Source](source: S, folder: Path) -> S:
    if source.path is None or _URI.match(source.path):
        return source
    # Spark reads the path as a glob, and only the user's part of it is one.
    literal_folder = Path(_GLOB_CHARACTER.sub(r"\\\g<0>", str(folder)))
    return source.model_copy(update={"path": str(_absolute(source.path, literal_folder))})


def _absolute(path: str, folder: Path) -> Path:
    return (folder / Path(path).expanduser()).resolve()
