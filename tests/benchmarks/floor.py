"""What trueup's tables cost with none of its work: copies finished rows into a new warehouse, with its settings.

    python floor.py store|scan FINISHED FROM TO

`store` only writes the seven tables that users read. `scan` also makes trueup's main passes, with a hash in place of
their mapping, checks and fits. The new warehouse is that of `trueup.yaml`.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyspark.sql import functions as F

from trueup.config import load_config
from trueup.contracts import contract
from trueup.lake.session import start_spark
from trueup.lake.warehouse import Warehouse

mode, finished, first, last = sys.argv[1:]
config = load_config(Path("trueup.yaml"))
spark = start_spark(config.spark | {"spark.databricks.delta.formatCheck.enabled": "false"}, Path("floor.log"))
warehouse = Warehouse(spark, config)


def days_of(table):
    day = contract(table).partition
    return day and f"{day} >= DATE '{first}' AND {day} <= DATE '{last}'"


def finished_rows(table):
    """Read as plain Parquet, so that opening a second Delta table is not part of the floor."""
    folder = Path(finished, table)
    assert not any('"remove"' in commit.read_text() for commit in folder.glob("_delta_log/*.json")), "it has dead files"
    rows = spark.read.parquet(str(folder)).where(days_of(table) or "true")
    return rows.drop(*(name for name in rows.columns if name.endswith("_hash")))


def store(table):
    warehouse.write(contract(table), finished_rows(table), days_of(table))


def scan(rows):
    if mode == "scan":
        rows.agg(F.bit_xor(F.xxhash64(*rows.columns))).collect()


rows = finished_rows("impressions")
# To find repeated lists, to fetch their rows and the broken ones, and to check the rest.
scan(rows.groupBy(F.xxhash64("request_id").alias("list")).count())
scan(rows.where(F.pmod(F.xxhash64("request_id"), 100) == 0))
scan(rows)
store("quarantine")
store("impressions")

rows = warehouse.read("impressions").rows.where(days_of("impressions"))
clicks = rows.where("clicked")
counts = {
    "item_frequencies": rows.groupBy("event_date", "item_id").count(),
    "duration_buckets": clicks.groupBy(
        "event_date", *(F.floor(n).alias(n) for n in ("duration_seconds", "watch_seconds"))
    ).count(),
    "propensities": rows.where(F.pmod(F.xxhash64("context", "item_id"), 10) == 0)
    .groupBy("event_date", "position")
    .count(),
}
with ThreadPoolExecutor() as pool:
    list(pool.map(lambda table: (scan(counts[table]), store(table)), counts))

# To check the labels.
scan(rows.select("request_id", "item_id", "position", "clicked", "watch_seconds", "duration_seconds"))
store("training_set")
store("runs")
