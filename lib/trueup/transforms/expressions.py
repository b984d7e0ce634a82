"""Evaluates the column names and SQL expressions of the configuration against a source's rows."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.config import DateOrder, Events
from trueup.errors import UsageError, did_you_mean
from trueup.frames import MALFORMED_LINE, comparable, computed_once, quoted, with_columns
from trueup.transforms.dates import date_order, date_parts, iso_text, spelling_counts
from trueup.transforms.text_types import TextTypes, count_matches, infer_types
from trueup.transforms.values import is_blank

_CHANGE_OF_UNIT = re.compile(r"\s*`?([^`*/]+?)`?\s*[*/]\s*[\d.eE]+\s*")
_WITH_TEXT = r"""`?\s*(?:[=!<>]+|(?:not\s+)?(?:in\s*\(|[ir]?like))\s*['"]"""
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`]|``)*`|\.?\w+""")


def source_columns(rows: DataFrame) -> list[str]:
    return [name for name in rows.columns if not name.startswith("_trueup")]


def column_named(rows: DataFrame, text: str) -> str | None:
    """Letter case aside. Failing that, a space and an underscore count as the same."""
    names = source_columns(rows)
    exact = (name for name in names if name.lower() == text.lower())
    return next(exact, None) or next((name for name in names if comparable(name) == comparable(text)), None)


def mentioned(rows: DataFrame, expressions: Iterable[str]) -> list[str]:
    """The source's columns that the expressions read."""
    tokens = (token for text in expressions for token in [text, *_TOKEN.findall(text)])
    return list(dict.fromkeys(name for token in tokens if (name := column_named(rows, token.strip("`")))))


def text_columns(rows: DataFrame, expressions: Iterable[str]) -> list[str]:
    return [name for name in mentioned(rows, expressions) if isinstance(rows.schema[name].dataType, T.StringType)]


def operands(rows: DataFrame, expressions: Iterable[str], but_of: str) -> list[str]:
    """The text columns that the expressions compute with, other than inside the functions that match `but_of`."""
    plain = [text for text in expressions if column_named(rows, text)]
    others = _without_calls(" ".join(_respelled(rows, text) for text in expressions if text not in plain), but_of)
    words = [name for name in text_columns(rows, [others]) if _is_computed_with(name, others)]
    return list(dict.fromkeys([*text_columns(rows, plain), *words]))


def _without_calls(text: str, functions: str) -> str:
    return re.sub(rf"(?i)\b(?:{functions})\s*\((?:[^()]|\([^()]*\))*\)", " ", text)


def text_types(
    rows: DataFrame, expressions: Iterable[str], carried: Iterable[str] = (), timed: tuple[Events, str] | None = None
) -> TextTypes:
    """Types for the text columns that an expression may compute with, and for those of `carried`.

    The same pass finds the order of the dates in `timed`, a source and its place in the configuration.
    """
    computed = " ".join(_respelled(rows, text) for text in expressions if not _reads_one_column(rows, text))
    computed = _without_searches_in_text(rows, computed)
    named = {column_named(rows, name) for name in carried}
    texts = [name for name in source_columns(rows) if isinstance(rows.schema[name].dataType, T.StringType)]
    computed_with = [name for name in texts if _is_computed_with(name, computed)]
    names = [name for name in texts if name in named or name in computed_with]
    measures, order = list(map(count_matches, names)), None
    if timed:
        time = _column(rows, f"{timed[1]}.columns.timestamp", timed[0].columns.timestamp)
        measures += [spelling_counts(time)] * isinstance(rows.select(time).schema[0].dataType, T.StringType)
    counts = list(rows.where(F.col(MALFORMED_LINE).isNull()).agg(*measures).collect()[0]) if measures else []
    if timed and len(measures) > len(names):
        order = date_order(counts[-1], timed[0].date_order, timed[1])
    found = infer_types(names, counts[: len(names)])
    return TextTypes(
        {name: kind for name, kind in found.exact.items() if name in named},
        {name: kind for name, kind in found.for_arithmetic.items() if name in computed_with},
        order,
    )


def _without_searches_in_text(rows: DataFrame, expressions: str) -> str:
    """An id that is sought in a list of text must stay text."""

    def unless_in_text(call: re.Match[str]) -> str:
        with suppress(AnalysisException):
            if rows.select(F.expr(call[1])).dtypes[0][1] == "array<string>":
                return " "
        return call[0]

    argument = r"(?:[^(),]|\([^()]*\))*"
    return re.sub(rf"(?i)\barray_(?:contains|position)\s*\(({argument}),{argument}\)", unless_in_text, expressions)


def _is_computed_with(name: str, expressions: str) -> bool:
    """Whether the name occurs other than in a comparison with quoted text, such as `app = '1.10'`."""
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w|{_WITH_TEXT})", expressions))


def evaluate(
    rows: DataFrame, expressions: Mapping[str, str], as_logged: Collection[str], types: TextTypes
) -> DataFrame:
    """Adds one column for each setting, which `given` finds. Those in `as_logged` see text untyped."""
    untyped = {key: text for key, text in expressions.items() if key in as_logged or _reads_one_column(rows, text)}
    typed = {key: text for key, text in expressions.items() if key not in untyped}
    numbers = {name: F.col(quoted(name)).try_cast(kind) for name, kind in types.for_arithmetic.items()}
    return _add(with_columns(_add(rows, untyped), numbers), typed)


def given(rows: DataFrame, setting: str) -> tuple[Column, T.DataType]:
    return F.col(quoted(_name_of(setting))), rows.schema[_name_of(setting)].dataType


def with_iso_dates(rows: DataFrame, setting: str, order: DateOrder) -> DataFrame:
    """Respells what `evaluate` gave for a setting. Each step is worked out once a row."""
    text, parts = given(rows, setting)[0], _name_of(f"{setting}.parts")
    rows = rows.withColumn(parts, computed_once(date_parts(text, order)))
    return rows.withColumn(_name_of(setting), computed_once(iso_text(text, F.col(parts))))


def _respelled(rows: DataFrame, text: str) -> str:
    """Lets `play_ms` in an expression mean the column `Play ms`."""

    def as_in_source(token: re.Match[str]) -> str:
        word = token[0].strip("`")
        name = column_named(rows, word)
        return quoted(name) if name and name.lower() != word.lower() else token[0]

    return _TOKEN.sub(as_in_source, text)


def _reads_one_column(rows: DataFrame, text: str) -> bool:
    return bool(column_named(rows, text) or _rescaled_text(rows, text))


def _rescaled_text(rows: DataFrame, text: str) -> str | None:
    """The text column in an expression such as `length_ms / 1000`."""
    name = (match := _CHANGE_OF_UNIT.fullmatch(text)) and column_named(rows, match[1])
    return name if name and isinstance(rows.schema[name].dataType, T.StringType) else None


def _name_of(setting: str) -> str:
    return "_trueup_" + setting.replace(".", "_")


def _add(rows: DataFrame, expressions: Mapping[str, str]) -> DataFrame:
    return with_columns(
        rows, {_name_of(setting): _column(rows, setting, text) for setting, text in expressions.items()}
    )


def _column(rows: DataFrame, setting: str, text: str) -> Column:
    if name := column_named(rows, text):
        return F.col(quoted(name))
    try:
        column = F.expr(_respelled(rows, text))
        # A filter takes only what gives one value for each row: no aggregate, window or generator.
        _ = rows.where(column.isNull()).select(F.lit(1)).schema
    except AnalysisException as error:
        raise UsageError(f"{setting} is `{text}`, and {_explain(error, rows)}") from error
    if name := _rescaled_text(rows, text):
        # Spark gives null for `45 s`, which would pass for a blank. No rule accepts infinity.
        return F.when(~is_blank(F.col(quoted(name)), T.StringType()), F.coalesce(column, F.lit(math.inf)))
    return column


def _explain(error: AnalysisException, rows: DataFrame) -> str:
    if (error.getCondition() or "").startswith("UNRESOLVED_COLUMN"):
        name = (error.getMessageParameters() or {}).get("objectName", "").replace("`", "")
        return f"the source has no column `{name}`. {did_you_mean(name, source_columns(rows))}"
    return f"Spark cannot evaluate it for each row: {str(error).strip().splitlines()[0]}"
