"""Turns Spark's failures to read an input into a few lines that name the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark import errors
from pyspark.errors import PySparkException

from trueup.errors import UnreadableFile, UsageError

SPARK_FAILURES = (PySparkException, Py4JJavaError)
_EXPRESSION_FAILURES = (
    errors.ArithmeticException,
    errors.ArrayIndexOutOfBoundsException,
    errors.DateTimeException,
    errors.IllegalArgumentException,
    errors.SparkRuntimeException,
    errors.SparkUpgradeException,
)
_READ_FAILURES = ("FAILED_READ_FILE", "CANNOT_READ_FILE_FOOTER", "MALFORMED_RECORD_IN_PARSING")


@contextmanager
def naming_unreadable_input() -> Iterator[None]:
    """Spark opens most files and evaluates expressions only when a pass reaches them."""
    try:
        yield
    except SPARK_FAILURES as error:
        causes = causes_of(error)
        if any(condition in causes for condition in _READ_FAILURES):
            raise unreadable(causes) from error
        if isinstance(error, _EXPRESSION_FAILURES):
            raise UsageError(f"An expression in the configuration cannot be evaluated.\n{causes}") from error
        raise


def unreadable(causes: str) -> UnreadableFile:
    return UnreadableFile(f"A file cannot be read. Repair it, or move it out of the path.\n{causes}")


def causes_of(error: Exception) -> str:
    """The first line of an error and of its root cause, with no stack."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    first = lines[1].removeprefix(": ") if isinstance(error, Py4JJavaError) else lines[0]
    if first.endswith(":") and not isinstance(error, Py4JJavaError):
        first = " ".join(lines[:2])
    roots = [line for line in lines if line.startswith("Caused by:")]
    return "\n".join(line[:500] for line in [first, *roots[-1:]])
