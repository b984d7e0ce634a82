"""Finds the numbers and flags among a source's text columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.frames import MALFORMED_LINE, quoted
from trueup.transforms.values import BLANK_SPELLINGS

# A leading zero or too many digits marks a code, which a number would damage.
_PATTERNS = {
    "boolean": r"^(?i:true|false)$",
    "bigint": r"^[+-]?(0|[1-9]\d{0,17}|[1-8]\d{18})$",
    "double": r"^[+-]?((0|[1-9]\d{0,14}|(0|[1-9]\d*)?\.\d+|\d+\.)([eE][+-]?\d+)?|(?i:nan|inf|infinity))$",
}
_MOSTLY = 0.5
# A column with both 1.1 and 1.10 holds versions, which a number would merge.
_SHORT_DECIMAL, _PADDED_DECIMAL = r"\.\d$", r"\.\d+0$"


@dataclass(frozen=True)
class TextTypes:
    """`exact` types lose no value. `for_arithmetic` also reads a decimal column with some stray text as numbers,
    because Spark would compare the text "0.5" with 0 by cutting it to a whole number."""

    exact: dict[str, str] = field(default_factory=dict)
    for_arithmetic: dict[str, str] = field(default_factory=dict)


def infer_types(rows: DataFrame, names: Sequence[str]) -> TextTypes:
    if not names:
        return TextTypes()
    counts = rows.where(F.col(MALFORMED_LINE).isNull()).agg(*map(_count_matches, names)).collect()[0]
    types = TextTypes()
    for name, count in zip(names, counts, strict=True):
        exact = next((kind for kind in _PATTERNS if count[kind] == count["present"]), None)
        if count["present"] == 0:
            types.exact[name] = "void"
        elif exact == "double" and count["short"] and count["padded"]:
            types.for_arithmetic[name] = exact
        elif exact:
            types.exact[name] = types.for_arithmetic[name] = exact
        elif count["double"] > max(count["bigint"], _MOSTLY * count["present"]):
            types.for_arithmetic[name] = "double"
    return types


def _count_matches(name: str) -> Column:
    text = F.col(quoted(name))
    patterns = {**_PATTERNS, "short": _SHORT_DECIMAL, "padded": _PADDED_DECIMAL}
    matches = [F.count_if(text.rlike(pattern)).alias(kind) for kind, pattern in patterns.items()]
    return F.struct(F.count_if(~text.isin(BLANK_SPELLINGS)).alias("present"), *matches)
