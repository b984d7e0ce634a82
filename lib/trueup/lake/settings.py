"""The Spark settings that trueup runs with."""

import os

from trueup.lake.jvm_options import PORTABLE_OPTIONS

DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"

# The rows depend on these, so nothing overrides them.
REQUIRED = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.caseSensitive": "false",
    # A bad value in a user's expression must reject its row, not end the run.
    "spark.sql.ansi.enabled": "false",
    # Paths and expressions may hold `${...}`.
    "spark.sql.variable.substitute": "false",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    # A zoneless column would need a Delta table feature that older readers lack.
    "spark.sql.parquet.inferTimestampNTZ.enabled": "false",
    # Otherwise, which lines count as malformed depends on the columns that a pass selects.
    "spark.sql.csv.parser.columnPruning.enabled": "false",
    "spark.sql.csv.filterPushdown.enabled": "false",
    "spark.sql.json.filterPushdown.enabled": "false",
    "spark.sql.optimizer.enableJsonExpressionOptimization": "false",
    # A skipped file would be rows lost without a count.
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}

# For a JVM that lacks COMPILE_LONG_METHODS.
SHORT_METHODS = {"spark.sql.codegen.hugeMethodLimit": "8000"}

# One value in a file, or a few. A dictionary makes them quick to write and scan.
_CONSTANT_COLUMNS = ["ingest_hash", "carried_hash", "content_hash", "label_hash", "source_hash", "fit_id", "segment"]

DEFAULTS = {
    "spark.app.name": "trueup",
    "spark.log.level": "ERROR",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    # Writing Parquet is the largest cost of a run, and these halve it.
    "spark.sql.parquet.compression.codec": "zstd",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "parquet.compression.codec.zstd.level": "1",
    "parquet.enable.dictionary": "false",
    **{f"parquet.enable.dictionary#{name}": "true" for name in _CONSTANT_COLUMNS},
    "parquet.column.statistics.enabled": "false",
    "parquet.size.statistics.enabled": "false",
    "spark.sql.maxConcurrentOutputFileWriters": "16",
    # Inferring filters slows the planning of wide rows, and finds none that trueup has not written.
    "spark.sql.constraintPropagation.enabled": "false",
    # The first level holds 65,536 keys. With more, each row is looked up twice.
    "spark.sql.codegen.aggregate.map.twolevel.enabled": "false",
    # Pages of the default size, up to 64 MB, are mostly empty, and the collector copies them.
    "spark.buffer.pageSize": "4m",
    # Recording each Column's call site costs several round trips to the JVM.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.executor.defaultJavaOptions": PORTABLE_OPTIONS,
    # What is cached is small, and read a few times.
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    # A rolling run repeats each query for every day, and has more of them than the default cache holds.
    "spark.sql.codegen.cache.maxEntries": "2000",
    # Lets a small cached aggregate shrink to a few partitions, and so to a few files.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}

LOCAL_DEFAULTS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    # Spark describes each plan for the interface even when that is off.
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "1000",
    "spark.broadcast.compress": "false",
    "spark.sql.shuffle.partitions": str(8 * (os.cpu_count() or 1)),
    "spark.databricks.delta.snapshotPartitions": "1",
    # One machine lists its own disk faster than it schedules tasks to do so.
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "100000",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(os.cpu_count() or 1),
}

# Spark's default catalog forgets its tables when the application ends.
CATALOG_DEFAULTS = {"spark.sql.catalogImplementation": "hive"}

# Only a JVM that trueup starts can take this.
LAUNCH_DEFAULTS = {"spark.driver.memory": "4g"}
