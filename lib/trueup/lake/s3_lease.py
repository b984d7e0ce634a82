"""A lock on S3, where Delta checks that a commit is new and then writes it, in two steps.

Holders take numbered objects in turn, each by a conditional write, which S3 grants to one writer only. The highest
number holds the lock until it marks its object as released, or stops rewriting it.
"""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from trueup.errors import UsageError

_IF_ABSENT = "fs.option.create.conditional.overwrite"
_RENEW_SECONDS, _EXPIRY_SECONDS = 5, 60


class S3Lease:
    """Uses Spark's own S3 client, and so its credentials."""

    def __init__(self, spark: SparkSession, folder: str) -> None:
        session: Any = spark
        self._path = session._jvm.org.apache.hadoop.fs.Path
        self._folder = self._path(folder)
        self._files = self._folder.getFileSystem(session._jsparkSession.sessionState().newHadoopConf())

    @property
    def is_needed(self) -> bool:
        """Managed platforms put their own file system, with its own guard, behind S3 paths."""
        return bool(self._files.getClass().getName() == "org.apache.hadoop.fs.s3a.S3AFileSystem")

    @contextmanager
    def held(self) -> Iterator[None]:
        if not self._files.hasPathCapability(self._folder, _IF_ABSENT):
            raise UsageError(
                "Writing to S3 safely needs conditional writes, from hadoop-aws 3.4.2 or later. "
                "Upgrade it, or set `spark.delta.logStore.s3a.impl` to Delta's DynamoDB log store."
            )
        turn, done = self._acquire(), threading.Event()
        renewer = threading.Thread(target=self._renew, args=(turn, done), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
            with suppress(Py4JJavaError):  # The lease expires anyway, and the commit's own outcome matters more.
                self._rewrite(turn, b"released")

    def _acquire(self) -> int:
        seen, seen_at = None, time.monotonic()
        while True:
            turns = self._turns()
            last = max(turns, default=0)
            is_released, renewed_at = turns.get(last, (True, 0))
            # Expiry is timed here, since two machines' clocks may differ.
            if seen != (last, renewed_at):
                seen, seen_at = (last, renewed_at), time.monotonic()
            is_free = is_released or time.monotonic() - seen_at > _EXPIRY_SECONDS
            # Old turns are deleted, so a slow writer can take one again. It then finds a later one.
            if is_free and self._take(last + 1) and max(self._turns()) == last + 1:
                for old in turns:
                    self._files.delete(self._object(old), False)
                return last + 1
            time.sleep(random.uniform(0.1, 1))

    def _turns(self) -> dict[int, tuple[bool, int]]:
        listed = self._files.globStatus(self._path(self._folder, "[0-9]*")) or []
        return {int(each.getPath().getName()): (each.getLen() > 0, each.getModificationTime()) for each in listed}

    def _take(self, turn: int) -> bool:
        try:
            self._files.createFile(self._object(turn)).overwrite(False).must(_IF_ABSENT, "true").build().close()
        except Py4JJavaError as error:
            if any(sign in str(error) for sign in ("RemoteFileChanged", "FileAlreadyExists", "Status Code: 409")):
                return False
            raise
        return True

    def _renew(self, turn: int, done: threading.Event) -> None:
        while not done.wait(_RENEW_SECONDS):
            with suppress(Py4JJavaError):
                self._rewrite(turn, b"")

    def _rewrite(self, turn: int, content: bytes) -> None:
        stream = self._files.create(self._object(turn), True)
        stream.write(bytearray(content))
        stream.close()

    def _object(self, turn: int) -> Any:
        return self._path(self._folder, str(turn))
