"""Recognises logs that hold a list in each row, or several kinds of event in one table."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from trueup.onboarding.names import candidates

_DELIMITERS = "|, ;"
_LISTS_TO_READ = 2_000
_SHOWN, _CLICKED = r"(?i).*(impression|shown?|expos).*|view", r"(?i)(item_|result_)?(click(ed)?|tap)"


@dataclass(frozen=True)
class Actions:
    column: str
    shown: str
    clicked: str | None
    others: list[str]


def find_actions(sample: pd.DataFrame) -> Actions | None:
    for name, _ in candidates("action", sample):
        kinds = sample[name].value_counts().index
        shown, clicked = ([kind for kind in kinds if re.fullmatch(pattern, kind)] for pattern in (_SHOWN, _CLICKED))
        if shown and len(kinds) > 1:
            used = [*shown[:1], *clicked[:1]]
            return Actions(name, shown[0], next(iter(clicked), None), [kind for kind in kinds if kind not in used])
    return None


def find_lists(sample: pd.DataFrame, arrays: Collection[str]) -> tuple[dict[str, str], pd.DataFrame]:
    """The `explode` expression for the list of items and for each list that runs beside it, and the exploded sample.

    The cells of `arrays` are lists. An array of structs comes as one column for each field.
    """
    head = sample.head(_LISTS_TO_READ)
    lists = {name: (name, head[name]) for name in arrays} | {
        name: _split(name, head[name], mark)
        for name in head
        if name not in arrays and (mark := _delimiter(head[name].dropna()))
    }
    items = [item for item in candidates("item_id", lists) if lists[item[0]][1].str.len().max() > 0]
    if not items or any(sure for _, sure in candidates("item_id", sample.columns.difference(list(lists)))):
        return {}, sample.drop(columns=list(arrays))
    lengths = lists[items[0][0]][1].str.len()
    beside = {name: each for name, each in lists.items() if (each[1].str.len() == lengths)[lengths > 0].mean() > 0.9}
    scalars = [name for name in sample if name not in arrays and name not in beside]
    agree = pd.concat([cells.str.len() == lengths for _, cells in beside.values()], axis=1).all(axis=1)
    exploded = head[scalars].assign(**{name: cells for name, (_, cells) in beside.items()})[agree].explode(list(beside))
    exploded["index"] = (exploded.groupby(level=0).cumcount() + 1).astype(str)
    return {name: expression for name, (expression, _) in beside.items()}, exploded.reset_index(drop=True)


def _split(name: str, values: pd.Series, mark: str) -> tuple[str, pd.Series]:
    is_json = values.dropna().str.startswith("[").all()
    cells = values.str.strip("[]'\"").str.split(rf"[ '\"]*{re.escape(mark)}[ '\"]*", regex=True)
    return f"from_json({name}, 'array<string>')" if is_json else f"split({name}, '[{mark}]')", cells


def _delimiter(values: pd.Series) -> str | None:
    if values.str.fullmatch(r".*\d{4}.* \d\d?:\d\d[^|;,]*").all():
        return None
    counts = {mark: values.str.count(re.escape(mark)).median() for mark in _DELIMITERS if len(values)}
    return next((mark for mark, count in counts.items() if count >= 1), None)
