"""Reads one version of a Delta table, so that every pass over it sees the same rows."""

from dataclasses import dataclass

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

_NO_TABLE = {
    "DELTA_MISSING_DELTA_TABLE",
    "DELTA_ONLY_OPERATION",
    "DELTA_PATH_DOES_NOT_EXIST",
    "DELTA_TABLE_NOT_FOUND",
    "DELTA_TABLE_ONLY_OPERATION",
    "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
    "PATH_NOT_FOUND",
    "SCHEMA_NOT_FOUND",
    "TABLE_OR_VIEW_NOT_FOUND",
}


@dataclass(frozen=True)
class Snapshot:
    """`note` is the user metadata of the version's commit."""

    rows: DataFrame
    version: int
    note: str


def latest_commit(spark: SparkSession, table_identifier: str) -> tuple[int | None, str]:
    """The version and its note. The version is None where there is no such Delta table."""
    try:
        history = spark.sql(f"DESCRIBE HISTORY {table_identifier} LIMIT 1").collect()
    except AnalysisException as error:
        if error.getCondition() in _NO_TABLE:
            return None, ""
        raise
    return (history[0].version, history[0].userMetadata or "") if history else (None, "")
