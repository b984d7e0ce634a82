"""The Delta tables that trueup keeps, in a folder or in a catalog."""

from collections.abc import Callable
from functools import cached_property
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameWriter, Row, SparkSession
from pyspark.sql import functions as F

from trueup.config import Config
from trueup.contracts import FORMAT_VERSION, Contract
from trueup.errors import UsageError
from trueup.frames import quoted
from trueup.lake.commits import commit, table_lock
from trueup.lake.delta import Snapshot, latest_change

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

    def read(self, table: str) -> Snapshot | None:
        latest = latest_change(self._spark, self._identifier(table))
        if latest is None:
            return None
        version, last_change = latest
        reader = self._spark.read.format("delta").option("versionAsOf", version)
        rows = reader.load(f"{self._folder}/{table}") if self._folder else reader.table(self._identifier(table))
        if (found := max(field.metadata.get(_VERSION_KEY, 0) for field in rows.schema)) != FORMAT_VERSION:
            cause = f"has format version {found}. Upgrade trueup" if found else "is not trueup's. Use another warehouse"
            raise UsageError(f"The table {self._identifier(table)} {cause}.")
        return Snapshot(rows, version, last_change)

    def preload(self, table: str) -> None:
        """Has Delta replay the table's log, which it keeps for the reads and the write that follow."""
        self._spark.sql(f"DESCRIBE DETAIL {self._identifier(table)}").collect()

    def write(self, contract: Contract, rows: DataFrame, replacing: str | None, note: str | None = None) -> None:
        """One commit that replaces the rows matching a predicate or, with none, appends."""
        rows = rows.withMetadata(contract.names[0], {_VERSION_KEY: FORMAT_VERSION})
        save = self._save_to_folder if self._folder else self._save_to_catalog
        # The option would hide the user's own text for commits.
        users_note = self._spark.conf.get("spark.databricks.delta.commitInfo.userMetadata", None) or ""
        options = {"userMetadata": f"{users_note} {note}".lstrip()} if note else {}
        self._commit(contract.table, lambda: save(contract, rows, replacing, options))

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

    def _save_to_folder(
        self, contract: Contract, rows: DataFrame, replacing: str | None, options: dict[str, str]
    ) -> None:
        writer = _writer(contract, rows).options(**options)
        writer = writer.mode("overwrite").option("replaceWhere", replacing) if replacing else writer.mode("append")
        writer.save(f"{self._folder}/{contract.table}")

    def _save_to_catalog(
        self, contract: Contract, rows: DataFrame, replacing: str | None, options: dict[str, str]
    ) -> None:
        name = self._identifier(contract.table)
        # A catalog will not create a table over the files of a killed first write, so that one is empty.
        if not self._spark.catalog.tableExists(name):
            _writer(contract, rows.limit(0)).mode("ignore").saveAsTable(name)
        # Not `saveAsTable`, whose overwrite replaces the catalog's entry too.
        writer = rows.writeTo(name).options(mergeSchema="true", **options)
        if replacing:
            writer.overwrite(F.expr(replacing))
        else:
            writer.append()

    @cached_property
    def _root(self) -> str:
        """Where the tables' files are. A catalog's schema is created if it is missing."""
        if self._folder:
            return self._folder
        catalog, schema = self._spark.catalog, str(self._schema)
        try:
            # Asking first spares users who may write to the schema but not create one.
            if not catalog.databaseExists(schema):
                self._spark.sql(f"CREATE SCHEMA IF NOT EXISTS {schema}").collect()
            return unquote(catalog.getDatabase(schema).locationUri or "")
        except AnalysisException as error:
            raise UsageError(f"Cannot use the catalog {schema}: {str(error).splitlines()[0]}") from error

    def _command(self, table: str, statement: str) -> list[Row]:
        return self._commit(table, lambda: self._spark.sql(statement).collect())

    def _commit[T](self, table: str, change: Callable[[], T]) -> T:
        return commit(table, lambda: table_lock(self._spark, self._root, table), change)


def _writer(contract: Contract, rows: DataFrame) -> DataFrameWriter:
    writer = rows.write.format("delta").options(mergeSchema="true", **_TABLE_PROPERTIES)
    return writer.partitionBy(contract.partition) if contract.partition else writer
