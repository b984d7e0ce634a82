"""What the benchmarks that run trueup inside their own process share."""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from trueup.lake.session import start_spark

sys.path.insert(0, str(Path(__file__).parents[1]))


@contextmanager
def scratch_and_spark(partitions=2):
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"spark.sql.shuffle.partitions": str(partitions)}
        yield Path(scratch), start_spark(settings, Path(scratch, "jvm.log"))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")
