"""Keeps two writers of one table from harming each other.

Delta needs a store that refuses to overwrite a commit. A local disk does not, so writers take a file lock there. S3
does once its writes are conditional, which `settings.DEFAULTS` asks for. The loser of a race writes again.
"""

import random
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from trueup.errors import Refusal, TrueupError

T = TypeVar("T")

_ATTEMPTS = 8
_LOST_RACE = re.compile(
    "DELTA_CONCURRENT|DELTA_METADATA_CHANGED|DELTA_PROTOCOL_CHANGED|TABLE_OR_VIEW_ALREADY_EXISTS"
    "|RemoteFileChangedException|PreconditionFailed|ConditionalRequestConflict"
)
_UNSTORABLE = re.compile(r"\[(?:DELTA_FAILED_TO_MERGE_FIELDS|DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES?)\] (.*)")


def commit(table: str, lock_folder: Path, change: Callable[[], T]) -> T:
    """`change` makes one commit, and must be safe to call again after it has failed."""
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            with FileLock(lock_folder / table):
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
