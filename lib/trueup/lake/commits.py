"""Keeps two writers of one table from harming each other.

Delta needs a store that refuses to overwrite a commit. Neither a local disk nor S3 does, so writers take a lock there.
Elsewhere, the loser of a race writes again.
"""

import random
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from trueup.errors import Refusal, TrueupError, UsageError
from trueup.lake.s3_lease import S3Lease

_ATTEMPTS = 8
_LOST_RACE = re.compile("DELTA_CONCURRENT|DELTA_METADATA_CHANGED|DELTA_PROTOCOL_CHANGED|TABLE_OR_VIEW_ALREADY_EXISTS")
_UNSTORABLE = re.compile(r"\[(?:DELTA_FAILED_TO_MERGE_FIELDS|DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES?)\] (.*)")


def commit[T](table: str, lock: Callable[[], AbstractContextManager[Any]], change: Callable[[], T]) -> T:
    """`change` makes one commit, and must be safe to call again after it has failed."""
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            with lock():
                return change()
        except (PySparkException, Py4JJavaError) as error:
            if cause := _UNSTORABLE.search(str(error)):
                raise Refusal(
                    f"{table} cannot store a nested field of `keep` or `labels`: {cause[1][:300]}\n"
                    "Log it under a plain name and with its earlier type, or take the column out of the list."
                ) from error
            if not _LOST_RACE.search(str(error)):
                raise
        time.sleep(random.uniform(0, attempt))
    raise TrueupError(f"Other runs kept changing {table}, and this one wrote nothing to it. Run it again.")


def table_lock(spark: SparkSession, root: str, table: str) -> AbstractContextManager[Any]:
    """`root` is the folder or URI that holds the tables. A Connect server is one JVM, which Delta guards itself."""
    if is_remote():
        return nullcontext()
    if root.startswith(("/", "file:")):
        folder = Path(urlsplit(root).path if root.startswith("file:") else root, "_locks")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot write to the warehouse {root}: {error.strerror}.") from error
        return FileLock(folder / table)
    scheme = urlsplit(root).scheme
    has_own_log_store = any(spark.conf.get(f"spark.delta.logStore.{key}", None) for key in (f"{scheme}.impl", "class"))
    if scheme.startswith("s3") and not has_own_log_store:
        lease = S3Lease(spark, f"{root}/_locks/{table}")
        return lease.held() if lease.is_needed else nullcontext()
    return nullcontext()
