"""Turns a row that holds a whole list into one row for each of its items."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.errors import UsageError
from trueup.frames import MALFORMED_LINE, quoted
from trueup.transforms import values
from trueup.transforms.expressions import evaluate, given, mentioned, source_columns, text_columns
from trueup.transforms.text_types import TextTypes

UNEVEN_LISTS = "_trueup_uneven_lists"
_INDEX, _ELEMENTS = "_trueup_index", "_trueup_elements"


def explode_lists(rows: DataFrame, explode: str | Mapping[str, str], used: list[str]) -> DataFrame:
    """Adds `index`, `UNEVEN_LISTS` and each list's element, which for a single expression is `item`.

    A list's own column is dropped unless one of the `used` expressions reads it, so that no item carries it along.
    """
    lists = {"item": explode} if isinstance(explode, str) else explode
    settings = {name: "logs.explode" + f".{name}" * (lists is explode) for name in lists}
    evaluated = evaluate(rows, {settings[name]: text for name, text in lists.items()}, settings.values(), TextTypes())
    arrays = [_array(evaluated, settings[name], text) for name, text in lists.items()]
    sizes = [F.coalesce(F.array_size(array), F.lit(0)) for array in arrays]
    zipped = F.arrays_zip(*(F.coalesce(array, F.array()).alias(str(n)) for n, array in enumerate(arrays)))
    # An empty list showed nothing, but a malformed line or list must be counted.
    is_broken = F.col(MALFORMED_LINE).isNotNull()
    for name, text in lists.items():
        for source in text_columns(rows, [text]) if text.lower().startswith("from_json") and text.endswith(")") else []:
            is_blank = values.is_blank(F.col(quoted(source)), T.StringType())
            is_broken |= given(evaluated, settings[name])[0].isNull() & ~is_blank
    shown = evaluated.where((F.greatest(*sizes, F.lit(0)) > 0) | is_broken)
    exploded = shown.withColumn(UNEVEN_LISTS, F.array_min(F.array(*sizes)) != F.array_max(F.array(*sizes))).select(
        "*", F.posexplode_outer(arrays[0] if len(arrays) == 1 else zipped).alias(_INDEX, _ELEMENTS)
    )
    elements = [F.col(_ELEMENTS) if len(arrays) == 1 else F.col(_ELEMENTS)[str(n)] for n in range(len(arrays))]
    # Text such as "a, b" leaves a space on each later item.
    elements = [
        F.trim(each) if text.lower().startswith("split") else each
        for each, text in zip(elements, lists.values(), strict=True)
    ]
    added = {**dict(zip(lists, elements, strict=True)), "index": F.col(_INDEX) + 1}
    spent = set(mentioned(rows, lists.values())) - set(mentioned(rows, used))
    replaced = {name for name in source_columns(rows) if name.lower() in map(str.lower, added)}
    kept = [quoted(name) for name in rows.columns if name not in spent | replaced]
    return exploded.select(*kept, UNEVEN_LISTS, *(column.alias(name) for name, column in added.items()))


def _array(rows: DataFrame, setting: str, text: str) -> Column:
    array, kind = given(rows, setting)
    if not isinstance(kind, T.ArrayType):
        raise UsageError(
            f"{setting} is `{text}`, which is {kind.simpleString()} and not an array. For delimited text, write "
            f"split({text}, '[|]'), and for JSON text, from_json({text}, 'array<string>')."
        )
    # Splitting empty text gives one empty item.
    return F.when(array != F.array(F.lit("")), array) if isinstance(kind.elementType, T.StringType) else array
