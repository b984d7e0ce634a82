"""The Delta tables that trueup keeps."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock
from pyspark.sql import DataFrame, SparkSession

from trueup.contracts import Contract
from trueup.errors import UsageError
from trueup.lake.delta import Snapshot, read_delta

_TABLE_PROPERTIES = {
    # Every read is by partition, and column statistics slow each write.
    "delta.dataSkippingNumIndexedCols": "0",
}


class Warehouse:
    def __init__(self, spark: SparkSession, root: str) -> None:
        self._spark = spark
        self._root = root.rstrip("/")
        self._local_folder = _local_folder(root)
        if self._local_folder:
            try:
                (self._local_folder / "_locks").mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UsageError(f"Cannot write to the warehouse {root}: {error.strerror}.") from error

    def path(self, table: str) -> str:
        return f"{self._root}/{table}"

    def read(self, table: str) -> Snapshot | None:
        return read_delta(self._spark, self.path(table))

    def write(self, contract: Contract, rows: DataFrame, replacing: str | None) -> None:
        """One commit that replaces the rows matching a predicate or, with none, appends."""
        writer = rows.write.format("delta").options(mergeSchema="true", **_TABLE_PROPERTIES)
        if contract.partition:
            writer = writer.partitionBy(contract.partition)
        writer = writer.mode("overwrite").option("replaceWhere", replacing) if replacing else writer.mode("append")
        with self._lock(contract.table):
            writer.save(self.path(contract.table))

    def _lock(self, table: str) -> AbstractContextManager[Any]:
        """On a local disk, one process's commit can overwrite another's."""
        return FileLock(self._local_folder / "_locks" / table) if self._local_folder else nullcontext()


def _local_folder(root: str) -> Path | None:
    if root.startswith("file:"):
        return Path(urlsplit(root).path)
    return Path(root) if Path(root).is_absolute() else None
