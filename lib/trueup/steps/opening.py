"""Opens a source of impressions or events: only the wanted days, with its text ready to compute with."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.config import Events, Logs
from trueup.errors import UsageError
from trueup.lake.sources import SourceRows, read_source
from trueup.steps.context import Job
from trueup.transforms.carried import conform_text_types
from trueup.transforms.commas import with_plain_numbers
from trueup.transforms.expressions import column_named, mentioned, operands, text_columns, text_types
from trueup.transforms.lists import explode_lists
from trueup.transforms.mapping import PARTITION_DAY, number_expressions, partition_day
from trueup.transforms.text_types import TextTypes

DayFilter = Callable[[Column], Column]
_NAME = r"(`[^`]+`|\w+)\s*"
# Functions whose arguments must reach them as they were written.
_PARSING = (
    r"split\w*|from_json|find_in_set|contains|regexp\w*|substr\w*|replace|translate|"
    r"\w*to_(?:timestamp|date|number)|unix_timestamp"
)


@dataclass(frozen=True)
class Opened:
    """`wanted` has the wanted days and the rows with no day. It has other days too, where there is no partition."""

    wanted: DataFrame
    whole: DataFrame
    types: TextTypes
    is_partial: bool


def open_events(
    job: Job,
    source: Events,
    section: str,
    is_wanted: DayFilter,
    published_types: Mapping[str, str],
    sample_rows: int | None = None,
) -> Opened:
    def narrow(rows: DataFrame) -> DataFrame:
        return _wanted(partition_day(rows, source, section), is_wanted)

    read = read_source(job.run.spark, source, narrow if source.date_partition else None, sample_rows)
    job.record.input_versions[section] = read.version
    whole = wanted = read.rows
    if source.date_partition:
        whole = partition_day(whole, source, section, is_respelled=bool(read.separator))
        wanted = _wanted(whole, is_wanted)
    carried = source.carried if isinstance(source, Logs) else []
    if isinstance(source, Logs) and source.explode:
        used = [*source.columns.mapped.values(), source.where or "", *carried]
        whole, wanted = explode_lists(whole, source.explode, used), explode_lists(wanted, source.explode, used)
    numbers = number_expressions(source)
    ids, where = [text for name, text in source.columns.mapped.items() if name.endswith("_id")], source.where or ""
    compared = re.findall(rf"(?i){_NAME}(?:[<>=!]+|[*/+-]|between)\s*-?[\d.]", where)
    wanted = plain_numbers(read, wanted, [*numbers, *compared], carried, source.decimal_mark, section, ids)
    computed = [*numbers, source.columns.timestamp, where]
    types = text_types(wanted, computed, carried if read.separator else [], (source, section))
    ordered = mentioned(wanted, re.findall(rf"(?i){_NAME}(?:[<>]|between)", where))
    if types.date_order and column_named(wanted, source.columns.timestamp) in ordered:
        raise UsageError(
            f"{section}.where would compare `{source.columns.timestamp}` as text, and its dates are not ISO. "
            f"Write to_timestamp({source.columns.timestamp}, '<pattern>') there, or use --from and --to."
        )
    for name in read.lacking.keys() & mentioned(wanted, [*source.columns.mapped.values(), where]):
        job.record.notes.append(f"`{name}` is blank in some files, such as {read.lacking[name]}, which lacks it.")
    return Opened(wanted, whole, conform_text_types(types, published_types), read.is_partial)


def plain_numbers(
    read: SourceRows,
    rows: DataFrame,
    expressions: list[str],
    carried: list[str],
    mark: str | None,
    section: str,
    ids: Sequence[str] = (),
) -> DataFrame:
    """A column that one of the expressions in `ids` reads stays as it is."""
    if not (read.has_commas_in_numbers or mark):
        return rows
    # Where commas part the columns, a quoted 3,14 is more often a list than a number.
    may_be_numbers = carried if mark or read.separator != "," else []
    id_columns = mentioned(rows, ids)
    numbers = [name for name in operands(rows, expressions, _PARSING) if name not in id_columns]
    return with_plain_numbers(rows, numbers, text_columns(rows, may_be_numbers), mark, section)


def _wanted(rows: DataFrame, is_wanted: DayFilter) -> DataFrame:
    return rows.where(is_wanted(F.col(PARTITION_DAY)) | F.col(PARTITION_DAY).isNull())


def widened(is_wanted: DayFilter, days: int) -> DayFilter:
    """Also the days that lie within this many of a wanted one."""

    def is_near(day: Column) -> Column:
        near = is_wanted(day)
        for offset in range(1, days + 1):
            near = near | is_wanted(F.date_add(day, offset)) | is_wanted(F.date_sub(day, offset))
        return near

    return is_near
