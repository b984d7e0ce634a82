"""The Delta tables that trueup keeps, in a folder or in a catalog."""

from pathlib import Path
from urllib.parse import urlsplit

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql.utils import is_remote

from trueup.config import Config
from trueup.contracts import FORMAT_VERSION, Contract
from trueup.errors import UsageError
from trueup.frames import quoted
from trueup.hashing import fingerprint
from trueup.lake.commits import commit
from trueup.lake.delta import Snapshot, latest_version
from trueup.lake.jars import cache_folder

_TABLE_PROPERTIES = {
    # Every read is by partition, and column statistics slow each write.
    "delta.dataSkippingNumIndexedCols": "0",
    # Some platforms turn these on for new tables, and readers other than Spark may lack them.
    "delta.enableDeletionVectors": "false",
}
# Kept in a column's metadata, which a table's first commit can carry. A table property would need a second commit.
_VERSION_KEY = "trueup.format_version"


class Warehouse:
    def __init__(self, spark: SparkSession, config: Config) -> None:
        self._spark = spark
        self._folder = config.warehouse and config.warehouse.rstrip("/")
        self._schema = config.catalog and ".".join(map(quoted, config.catalog.split(".")))
        self._lock_folder = _lock_folder(config)

    def read(self, table: str) -> Snapshot | None:
        version = latest_version(self._spark, self._identifier(table))
        if version is None:
            return None
        reader = self._spark.read.format("delta").option("versionAsOf", version)
        rows = reader.load(f"{self._folder}/{table}") if self._folder else reader.table(self._identifier(table))
        if (found := max(field.metadata.get(_VERSION_KEY, 0) for field in rows.schema)) != FORMAT_VERSION:
            cause = f"has format version {found}. Upgrade trueup" if found else "is not trueup's. Use another warehouse"
            raise UsageError(f"The table {self._identifier(table)} {cause}.")
        return Snapshot(rows, version)

    def write(self, contract: Contract, rows: DataFrame, replacing: str | None) -> None:
        """One commit that replaces the rows matching a predicate or, with none, appends."""
        rows = rows.withMetadata(contract.names[0], {_VERSION_KEY: FORMAT_VERSION})

        def write() -> None:
            # A catalog will not create a table over the files of a killed first write, so that one is empty.
            if self._schema and not self._spark.catalog.tableExists(self._identifier(contract.table)):
                self._create_schema()
                self._save(contract, rows.limit(0), None)
            self._save(contract, rows, replacing)

        commit(contract.table, self._lock_folder, write)

    def delete(self, table: str, where: str) -> None:
        self._command(table, f"DELETE FROM {self._identifier(table)} WHERE {where}")

    def compact(self, table: str, where: str | None) -> int:
        """Returns how many fewer files the table has."""
        metrics = self._command(table, f"OPTIMIZE {self._identifier(table)}" + f" WHERE {where}" * bool(where))[
            0
        ].metrics
        return int(metrics.numFilesRemoved - metrics.numFilesAdded)

    def vacuum(self, table: str, grace_hours: float) -> None:
        """Removes the files that no version of the last `grace_hours` needs, a killed write's among them."""
        self._command(table, f"VACUUM {self._identifier(table)} RETAIN {grace_hours:f} HOURS")

    def _identifier(self, table: str) -> str:
        return f"{self._schema}.{table}" if self._schema else "delta." + quoted(f"{self._folder}/{table}")

    def _save(self, contract: Contract, rows: DataFrame, replacing: str | None) -> None:
        writer = rows.write.format("delta").options(mergeSchema="true", **_TABLE_PROPERTIES)
        if contract.partition:
            writer = writer.partitionBy(contract.partition)
        writer = writer.mode("overwrite").option("replaceWhere", replacing) if replacing else writer.mode("append")
        if self._folder:
            writer.save(f"{self._folder}/{contract.table}")
        else:
            writer.saveAsTable(self._identifier(contract.table))

    def _create_schema(self) -> None:
        try:
            # Asking first spares users who may write to the schema but not create one.
            if not self._spark.catalog.databaseExists(str(self._schema)):
                self._spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self._schema}").collect()
        except AnalysisException as error:
            raise UsageError(f"Cannot use the catalog {self._schema}: {str(error).splitlines()[0]}") from error

    def _command(self, table: str, statement: str) -> list[Row]:
        return commit(table, self._lock_folder, lambda: self._spark.sql(statement).collect())


def _lock_folder(config: Config) -> Path:
    """In the warehouse where that is on this machine's disk. Elsewhere the lock only spares this machine a retry."""
    root = config.warehouse or ""
    path = Path(urlsplit(root).path if root.startswith("file:") else root)
    is_on_disk = path.is_absolute() and not is_remote()
    folder = path / "_locks" if is_on_disk else cache_folder() / "locks" / f"{fingerprint(root, config.catalog):x}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder.parent}: {error.strerror}.") from error
    return folder
