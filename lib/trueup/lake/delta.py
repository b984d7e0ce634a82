"""Reads one version of a Delta table, so that every pass over it sees the same rows."""

from dataclasses import dataclass

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, Row, SparkSession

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
_KEEPS_THE_ROWS = {"OPTIMIZE", "VACUUM START", "VACUUM END"}
_COMMITS_SEARCHED = 30


@dataclass(frozen=True)
class Commit:
    """`note` is its user metadata."""

    version: int
    note: str


@dataclass(frozen=True)
class Snapshot:
    """No commit between `last_change` and `version` changed a row."""

    rows: DataFrame
    version: int
    last_change: Commit


def latest_version(spark: SparkSession, table_identifier: str) -> int | None:
    """None where there is no such Delta table."""
    return next((commit.version for commit in _history(spark, table_identifier, 1)), None)


def latest_change(spark: SparkSession, table_identifier: str) -> tuple[int, Commit] | None:
    """The latest version, and the commit that last changed its rows. If the search misses it, the latest commit."""
    history = _history(spark, table_identifier, 1)
    if not history:
        return None
    if history[0].operation in _KEEPS_THE_ROWS:
        history = _history(spark, table_identifier, _COMMITS_SEARCHED)
    change = next((commit for commit in history if commit.operation not in _KEEPS_THE_ROWS), history[0])
    return history[0].version, Commit(change.version, change.userMetadata or "")


def _history(spark: SparkSession, table_identifier: str, commits: int) -> list[Row]:
    try:
        return spark.sql(f"DESCRIBE HISTORY {table_identifier} LIMIT {commits}").collect()
    except AnalysisException as error:
        if error.getCondition() in _NO_TABLE:
            return []
        raise
