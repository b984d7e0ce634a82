"""From a YAML file to a checked configuration with absolute paths."""

import re
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from trueup.config.settings import Config, Source
from trueup.contracts import contract
from trueup.errors import UsageError

S = TypeVar("S", bound=Source)

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_GLOB_CHARACTER = re.compile(r"[*?\[\]{}\\]")
_UNSTORABLE_CHARACTER = re.compile(r"[ ,;{}()\n\t=]")


def load_config(path: Path) -> Config:
    try:
        config = Config.model_validate(YAML(typ="safe").load(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Name the configuration file with -c.") from error
    except YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {error}") from error
    except ValidationError as error:
        raise UsageError("\n".join(f"{path}: {_describe(problem)}" for problem in error.errors())) from error
    _check_carried_names(config.logs.carried)
    return _with_absolute_paths(config, path.resolve().parent)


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
                ",;{}()=. These lists take column names, not expressions."
            )


def _with_absolute_paths(config: Config, folder: Path) -> Config:
    warehouse = config.warehouse
    if warehouse and not _URI.match(warehouse):
        warehouse = str(_absolute(warehouse, folder))
    logs = _located(config.logs, folder)
    if logs.path and warehouse and Path(warehouse).is_relative_to(logs.path):
        raise UsageError(
            f"The warehouse is inside logs.path ({logs.path}) and would be read as logs. Move one of them."
        )
    items = config.items and _located(config.items, folder)
    return config.model_copy(update={"warehouse": warehouse, "logs": logs, "items": items})


def _located(source: S, folder: Path) -> S:
    if source.path is None or _URI.match(source.path):
        return source
    # Spark reads the path as a glob, and only the user's part of it is one.
    literal_folder = Path(_GLOB_CHARACTER.sub(r"\\\g<0>", str(folder)))
    return source.model_copy(update={"path": str(_absolute(source.path, literal_folder))})


def _absolute(path: str, folder: Path) -> Path:
    return (folder / Path(path).expanduser()).resolve()
