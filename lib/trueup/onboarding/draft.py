"""Writes the guesses as a commented configuration."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pandas as pd

from trueup.onboarding.columns import Guess, guess_columns
from trueup.onboarding.layouts import Actions, find_actions, find_lists
from trueup.onboarding.names import candidates

_MEANINGS = {
    "timestamp": "when the item was shown",
    "request_id": "the list",
    "user_id": "who saw it",
    "item_id": "what was shown",
    "context": "what makes two lists comparable: a query, seed item or category page",
    "segment": "each has its own position curve",
    "position": "1 is the top",
    "ranker_version": "the ranker that ordered the list",
    "randomized": "the list's order was shuffled",
    "original_position": "the position before a random swap",
    "clicked": "without it, every row counts as played",
    "watch_seconds": "corrects clickbait",
    "duration_seconds": "the item's length; with `watch_seconds`, corrects duration bias",
}
_EVENT_FIELDS = ["timestamp", "request_id", "user_id", "item_id"]
_COMMENT_COLUMN, _LISTED_COLUMNS = 44, 60


@dataclass(frozen=True)
class Draft:
    text: str
    doubts: list[str]
    missing: list[str]


def draft_configuration(path: str, sample: pd.DataFrame, arrays: Collection[str], folders: Collection[str]) -> Draft:
    """`folders` are the columns that come from `key=value` folders."""
    lists, rows = find_lists(sample, arrays)
    actions = find_actions(rows)
    if actions:
        rows = rows[rows[actions.column] == actions.shown]
    columns = guess_columns(rows)
    settings = {"path": Guess(path)} | _source_settings(rows, columns, folders)
    if actions:
        unused = f" Not used, though plays belong under `outcomes`: {', '.join(actions.others[:8])}" * bool(
            actions.others
        )
        settings["where"] = Guess(_is(actions.column, actions.shown), f"are these the impressions?{unused}")
    has_events = bool(actions and actions.clicked and columns.keys() & {"request_id", "user_id"})
    lines = [
        "# Written by `trueup init`. Check the lines marked CHECK, then run `trueup inspect` and `trueup run`.",
        "warehouse: warehouse",
        "logs:",
        *(_line(1, key, guess) for key, guess in settings.items()),
        *_explode_lines(lists, columns),
        "  columns:",
        *(_line(2, field, _exploded(columns.get(field), lists), _MEANINGS[field]) for field in _MEANINGS),
        *_carried_lines(rows, columns),
        *(_outcome_lines(actions, settings, columns) if actions and has_events else []),
    ]
    used = {field for field, guess in columns.items() if guess.used}
    has_outcome = has_events or used & {"clicked", "watch_seconds"}
    missing = [name for name in ("timestamp", "item_id") if name not in used] + ["clicked"] * (not has_outcome)
    doubts = [f"{key}: {guess.value}: {guess.doubt}" for key, guess in (settings | columns).items() if guess.doubt]
    return Draft("\n".join(lines) + "\n", doubts, missing)


def _source_settings(rows: pd.DataFrame, columns: dict[str, Guess], folders: Collection[str]) -> dict[str, Guess]:
    days = candidates("date_partition", folders)
    settings = {"date_partition": Guess(days[0][0])} if days else {}
    if "timestamp" in columns:
        parts = rows[columns["timestamp"].value].str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.](\d\d+)").dropna().astype(int)
        if len(parts) and parts[2].max() < 100:
            settings["date_order"] = Guess("dmy", "or mdy, or ymd? A short year could be at either end", False)
        elif len(parts) and (parts[0].max() > 12) != (parts[1].max() > 12):
            settings["date_order"] = Guess("dmy" if parts[0].max() > 12 else "mdy")
        elif len(parts):
            settings["date_order"] = Guess("dmy", "or mdy? The sample does not say whether the day is first", False)
    return settings


def _explode_lines(lists: dict[str, str], columns: dict[str, Guess]) -> Iterator[str]:
    if lists:
        yield "  explode:".ljust(_COMMENT_COLUMN) + "# each name stands for one element, and `index` counts from 1"
        yield from (_line(2, _element_name(name), Guess(expression)) for name, expression in lists.items())


def _element_name(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")


def _exploded(guess: Guess | None, lists: dict[str, str]) -> Guess | None:
    for name in lists:
        if guess and (guess.value == name or guess.value.startswith(f"{name} ")):
            return Guess(_element_name(name) + guess.value.removeprefix(name), guess.doubt, guess.used)
    return guess


def _carried_lines(rows: pd.DataFrame, columns: dict[str, Guess]) -> Iterator[str]:
    mapped = {re.sub(r" [+/*] \d+$", "", guess.value) for guess in columns.values()}
    others = [
        " ".join(name.replace("`", "").split()) for name in rows if name not in mapped and rows[name].notna().any()
    ]
    yield _line(1, "keep", None, "features, known before the impression", "[]")
    yield _line(1, "labels", None, "known only after it, so never exported as features", "[]")
    if others:
        yield f"  # The other columns: {', '.join(others[:_LISTED_COLUMNS])}" + ", ..." * (
            len(others) > _LISTED_COLUMNS
        )


def _outcome_lines(actions: Actions, settings: dict[str, Guess], columns: dict[str, Guess]) -> Iterator[str]:
    yield "outcomes:"
    own = settings | {"where": Guess(_is(actions.column, str(actions.clicked)), "are these the clicks?")}
    lines = [_line(2, key, guess) for key, guess in own.items()]
    yield from ["  - " + lines[0].lstrip(), *lines[1:]]
    yield _line(2, "within", Guess("30m"), "how long after an impression its click can come")
    yield _line(2, "complete", None, "no more events will come, so the last day is closed too", "true")
    yield "    columns:"
    yield from (_line(3, field, Guess(columns[field].value)) for field in _EVENT_FIELDS if field in columns)
    yield _line(3, "clicked", Guess("true"))


def _is(column: str, value: str) -> str:
    return column + " = '" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"


def _line(depth: int, key: str, guess: Guess | None, meaning: str = "", example: str = "") -> str:
    value = _scalar(guess.value) if guess else example
    entry = "  " * depth + "# " * (not guess or not guess.used) + f"{key}: {value}"
    comment = f"CHECK: {' '.join(guess.doubt.split())}" if guess and guess.doubt else meaning
    return f"{entry.ljust(_COMMENT_COLUMN - 2)}  # {comment}" if comment else entry


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_/][\w./+ -]*\w|[A-Za-z]|30m", text) and text.lower() not in (
        "true",
        "false",
        "null",
    )
    return text if is_plain else json.dumps(text, ensure_ascii=False)
