"""Keeps the types of `keep` and `labels` columns in step with the published table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from trueup.errors import Refusal
from trueup.frames import quoted, with_columns
from trueup.transforms.text_types import TextTypes

_WIDER_TYPES = {
    "tinyint": {"smallint", "int", "bigint", "double"},
    "smallint": {"int", "bigint", "double"},
    "int": {"bigint", "double"},
    "bigint": {"double"},
    "float": {"double"},
}


def conform_text_types(types: TextTypes, published: Mapping[str, str]) -> TextTypes:
    """A CSV column that was published as text stays text on a day when it holds only digits."""

    def stays_text(name: str, kind: str) -> bool:
        return published.get(name.lower(), "string" if kind == "void" else kind) == "string"

    return replace(types, exact={name: kind for name, kind in types.exact.items() if not stays_text(name, kind)})


def conform_carried(rows: DataFrame, names: Sequence[str], published: Mapping[str, str]) -> DataFrame:
    """`published` gives types by lower-case name."""
    kinds, casts = dict(rows.dtypes), {}
    for name in names:
        kind = kinds[name]
        target = published.get(name.lower(), "string" if kind == "void" else kind)
        if kind == "void" or target in _WIDER_TYPES.get(kind, ()) or _fits(rows, name, kind, target):
            casts[name] = F.col(quoted(name)).cast(target)
        elif kind != target and not kind.startswith(("struct", "array<struct")):
            raise Refusal(
                f"The column `{name}` is {kind} in these logs and {target} in the published impressions. "
                "A published column keeps its type. Log it as before, take it out of `keep` or `labels`, "
                "or rebuild in a new warehouse."
            )
    return with_columns(rows, casts)


def _fits(rows: DataFrame, name: str, kind: str, target: str) -> bool:
    """pandas turns whole numbers into floats on a day when one is missing."""
    value = F.col(quoted(name))
    return kind in _WIDER_TYPES.get(target, ()) and rows.where(~value.try_cast(target).eqNullSafe(value)).isEmpty()
