"""Times a position curve for 10M rows in a running application, against ultr-bias-toolkit's AllPairs.

python tests/benchmarks/propensity_speed.py PYTHON   # that of an environment with ultr-bias-toolkit
"""

import sys
import time

import polars as pl
from harness import print_row, scratch_and_spark
from position import start_toolkit
from processes import HERE, make_logs
from ruamel.yaml import YAML

from trueup import transforms

with scratch_and_spark(partitions=16) as (scratch, spark):
    make_logs(scratch / "bench", 10, seed=7)
    columns = YAML(typ="safe").load(HERE / "trueup.yaml")["logs"]["columns"]
    logs = spark.read.parquet(str(scratch / "bench" / "logs"))
    transforms.prepare(logs, columns).impressions.write.parquet(str(scratch / "ours"))
    for call in ("first", "second"):
        started = time.perf_counter()
        transforms.fit_propensities(spark.read.parquet(str(scratch / "ours"))).collect()
        print_row(f"trueup, {call} call", f"{time.perf_counter() - started:.1f} s")

    theirs = pl.scan_parquet(scratch / "ours" / "*.parquet").select(
        "position", query_id="context", doc_id="item_id", click=pl.col("clicked").cast(int)
    )
    theirs.collect().write_parquet(scratch / "theirs.parquet")
    theirs.head(1_000).collect().write_parquet(scratch / "warm-up.parquet")
    toolkit = start_toolkit(sys.argv[1])
    for name in ("warm-up", "theirs"):
        started = time.perf_counter()
        print(scratch / f"{name}.parquet", file=toolkit.stdin, flush=True)
        assert toolkit.stdout.readline()
    print_row("AllPairs", f"{time.perf_counter() - started:.1f} s")
