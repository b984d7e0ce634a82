"""Rewrites numbers with decimal commas or thousands marks in the plain form."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.errors import UsageError
from trueup.frames import quoted, with_columns
from trueup.transforms.values import BLANK_SPELLINGS

_GROUPED = r"[1-9]\d{{0,2}}([{marks} \u00a0\u202f']\d{{3}})+"
_WRITTEN_WITH = {
    ",": rf"^[+-]?(\d+|{_GROUPED.format(marks='.')})(,\d+)?([eE][+-]?\d+)?$",
    ".": rf"^[+-]?(\d+|{_GROUPED.format(marks=',')})(\.\d+)?([eE][+-]?\d+)?$",
}


def with_plain_numbers(
    rows: DataFrame, numbers: Sequence[str], maybe_numbers: Sequence[str], decimal_mark: str | None, section: str
) -> DataFrame:
    """Of `maybe_numbers`, only a column that holds nothing but numbers changes."""
    names = list(dict.fromkeys([*numbers, *maybe_numbers]))
    if not names:
        return rows
    counts = dict(zip(names, rows.agg(*(_count_forms(F.col(quoted(name))) for name in names)).head(1)[0], strict=True))
    numeric = [name for name in names if name in numbers or not counts[name]["words"]]
    votes = {mark: sum(counts[name][mark] for name in numeric) for mark in _WRITTEN_WITH}
    if decimal_mark is None and bool(votes[","]) == bool(votes["."]):
        if name := next((name for name in numbers if counts[name]["commas"]), None):
            raise UsageError(
                f"`{name}` holds numbers such as 1,234, and the other values do not settle whether that is about one "
                f'or over a thousand. Set `{section}.decimal_mark` to "," or ".".'
            )
        return rows
    mark = decimal_mark or max(votes, key=lambda mark: votes[mark])
    return with_columns(rows, {name: _plain(F.col(quoted(name)), mark) for name in numeric})


def _count_forms(text: Column) -> Column:
    by_comma, by_point = text.rlike(_WRITTEN_WITH[","]), text.rlike(_WRITTEN_WITH["."])
    return F.struct(
        F.count_if(by_comma & ~by_point).alias(","),
        F.count_if(by_point & ~by_comma).alias("."),
        F.count_if(text.contains(",") & (by_comma | by_point)).alias("commas"),
        F.count_if(~by_comma & ~by_point & ~text.isin(BLANK_SPELLINGS)).alias("words"),
    )


def _plain(text: Column, decimal_mark: str) -> Column:
    ungrouped = F.regexp_replace(text, rf"[^\deE+\-{decimal_mark}]", "")
    return F.when(text.rlike(_WRITTEN_WITH[decimal_mark]), F.translate(ungrouped, ",", ".")).otherwise(text)
