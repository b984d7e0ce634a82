"""Finds the numbers and flags among a source's text columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pyspark.sql import Column
from pyspark.sql import functions as F

from trueup.config import DateOrder
from trueup.frames import quoted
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
    # None where the times need no respelling.
    date_order: DateOrder | None = None


def infer_types(names: Sequence[str], counts: Sequence[Mapping[str, int]]) -> TextTypes:
    """`counts` has each column's `count_matches`."""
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


def count_matches(name: str) -> Column:
    text = F.col(quoted(name))
    patterns = {**_PATTERNS, "short": _SHORT_DECIMAL, "padded": _PADDED_DECIMAL}
    matches = [F.count_if(text.rlike(pattern)).alias(kind) for kind, pattern in patterns.items()]
    return F.struct(F.count_if(~text.isin(BLANK_SPELLINGS)).alias("present"), *matches)
