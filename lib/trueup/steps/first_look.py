"""Reads a sample of unknown logs as text, for `trueup init`."""

import re
from collections.abc import Iterator

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.config import Source
from trueup.frames import MALFORMED_LINE, SOURCE_FILE, quoted
from trueup.lake.failures import naming_unreadable_input
from trueup.lake.sources import read_source
from trueup.onboarding.draft import Draft, draft_configuration

_SAMPLE_ROWS, _MAX_DEPTH = 12_000, 4


def draft_for(spark: SparkSession, source: Source, written_path: str) -> Draft:
    with naming_unreadable_input():
        rows = read_source(spark, source, sample_rows=_SAMPLE_ROWS).rows.where(F.col(MALFORMED_LINE).isNull())
        own = T.StructType([field for field in rows.schema if not field.name.startswith("_trueup")])
        leaves = dict(_leaves(own, [], False))
        texts = [F.expr(name).cast("array<string>" if is_list else "string") for name, is_list in leaves.items()]
        table = rows.select(SOURCE_FILE, *texts).toArrow().rename_columns([SOURCE_FILE, *leaves])
    sample = table.to_pandas()
    folders = set(re.findall(r"/(\w+)=", " ".join(sample.pop(SOURCE_FILE).unique()))) & leaves.keys()
    return draft_configuration(written_path, sample, [name for name in leaves if leaves[name]], folders)


def _leaves(kind: T.DataType, path: list[str], is_list: bool) -> Iterator[tuple[str, bool]]:
    """The SQL for each plain value, and whether it gives a list of them."""
    if isinstance(kind, T.StructType):
        for field in kind if len(path) < _MAX_DEPTH else ():
            yield from _leaves(field.dataType, [*path, field.name], is_list)
    elif isinstance(kind, T.ArrayType):
        yield from () if is_list else _leaves(kind.elementType, path, True)
    elif not isinstance(kind, T.MapType):
        is_plain = all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in path)
        yield ".".join(path if is_plain else map(quoted, path)), is_list
