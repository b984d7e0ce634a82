"""Reads the logs or the catalogue as they are, pinned to one set of files or one version."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from py4j.protocol import Py4JJavaError
from pyspark import errors
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from trueup.config import Source
from trueup.errors import UnreadableFile, UsageError
from trueup.frames import MALFORMED_LINE, SOURCE_FILE, quoted, with_columns
from trueup.hashing import fingerprint
from trueup.lake.delta import latest_version
from trueup.lake.files import Listing, as_glob, list_files, without_escapes

_CSV_OPTIONS = {
    "header": "true",
    "escape": '"',
    # A file whose header differs is an error, where Spark would swap its columns.
    "enforceSchema": "false",
    "ignoreLeadingWhiteSpace": "true",
    "ignoreTrailingWhiteSpace": "true",
}
_CSV_NULLS = ["NULL", "null", r"\N"]
_ZONED_ORC = "Spark has no reader for ORC's `timestamp with local time zone`. Write the times in UTC with no zone."
_EXPRESSION_FAILURES = (
    errors.ArithmeticException,
    errors.ArrayIndexOutOfBoundsException,
    errors.DateTimeException,
    errors.IllegalArgumentException,
    errors.SparkRuntimeException,
    errors.SparkUpgradeException,
)
_READ_FAILURES = ("FAILED_READ_FILE", "CANNOT_READ_FILE_FOOTER", "MALFORMED_RECORD_IN_PARSING")


@dataclass(frozen=True)
class SourceRows:
    """`rows` has the source's columns, `SOURCE_FILE` and `MALFORMED_LINE`."""

    rows: DataFrame
    version: int | str | None
    is_untyped: bool = False


def read_source(spark: SparkSession, source: Source) -> SourceRows:
    try:
        return _read_table(spark, source) if source.table else _read_path(spark, source)
    except (PySparkException, Py4JJavaError) as error:
        cause = _ZONED_ORC if "timestamp with local time zone" in str(error) else _causes(error)
        raise UsageError(f"Cannot read {source.location}: {cause}") from error


@contextmanager
def naming_unreadable_input() -> Iterator[None]:
    """Spark opens most files and evaluates expressions only when a pass reaches them."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        causes = _causes(error)
        if any(condition in causes for condition in _READ_FAILURES):
            raise _unreadable(causes) from error
        if isinstance(error, _EXPRESSION_FAILURES):
            raise UsageError(f"An expression in the configuration cannot be evaluated.\n{causes}") from error
        raise


def _read_table(spark: SparkSession, source: Source) -> SourceRows:
    reader, name = spark.read.options(**source.options), source.location
    _ = reader.table(name).schema  # Fails on anything but a table's name, before that name goes into SQL.
    version = latest_version(spark, name)
    return SourceRows(_with_origin(_pinned(reader, source, version).table(name), name), version)


def _read_path(spark: SparkSession, source: Source) -> SourceRows:
    path = source.location
    if source.format in (None, "delta"):
        version = latest_version(spark, f"delta.{quoted(without_escapes(path))}")
        if version is not None or source.format:
            reader = _pinned(spark.read.format("delta").options(**source.options), source, version)
            return SourceRows(_with_origin(reader.load(without_escapes(path)), path), version)
    listing = list_files(spark, path)
    file_format = source.format or listing.format()
    reader = spark.read.format(file_format).options(**listing.discovery_options())
    reader = reader.option("columnNameOfCorruptRecord", MALFORMED_LINE)
    version_of_files = f"{fingerprint(listing.files):016x}"
    if file_format == "csv":
        return SourceRows(_read_csv(spark, reader, listing, source), version_of_files, is_untyped=True)
    rows = _load(reader.options(**source.options), listing)
    if file_format == "json" and rows.columns == [MALFORMED_LINE]:
        raise UsageError(f"No line of {path} is a JSON object. For a JSON array, set `options: {{multiLine: true}}`.")
    if file_format != "json" and len(listing.files) > 1:
        rows = _with_newest_columns(rows, reader, listing, file_format)
    return SourceRows(_with_origin(rows, path), version_of_files)


def _load(reader: DataFrameReader, listing: Listing) -> DataFrame:
    try:
        rows = reader.load(listing.path)
        _ = rows.schema
    except (PySparkException, Py4JJavaError) as error:
        # Spark reads the first file's footer for the columns, and does not always say which file that was.
        if "footer" in _causes(error).lower():
            raise _unreadable(f"{listing.files[0]}: {_causes(error)}") from error
        raise
    return rows


def _unreadable(causes: str) -> UnreadableFile:
    return UnreadableFile(f"A file cannot be read. Repair it, or move it out of the path.\n{causes}")


def _with_newest_columns(rows: DataFrame, reader: DataFrameReader, listing: Listing, file_format: str) -> DataFrame:
    """Spark takes the columns from one file, and merging every file's would cost more with each day of history."""
    try:
        newest = rows.sparkSession.read.format(file_format).load(as_glob(listing.files[-1])).schema
    except (PySparkException, Py4JJavaError):  # A broken file stops only the runs that read its day, and they name it.
        return rows
    known = {name.lower() for name in rows.columns}
    added = [field for field in newest if field.name.lower() not in known]
    return reader.schema(StructType([*rows.schema, *added])).load(listing.path) if added else rows


def _pinned(reader: DataFrameReader, source: Source, version: int | None) -> DataFrameReader:
    user_chose_version = {"versionasof", "timestampasof"} & {key.lower() for key in source.options}
    return reader if version is None or user_chose_version else reader.option("versionAsOf", version)


def _read_csv(spark: SparkSession, reader: DataFrameReader, listing: Listing, source: Source) -> DataFrame:
    """Every column is text, since Spark's inference would drop an id's leading zeros."""
    if not {"sep", "delimiter"} & {key.lower() for key in source.options}:
        header = spark.read.options(**listing.discovery_options()).text(listing.path).first()
        reader = reader.option("sep", _separator(header.value if header else ""))
    reader = reader.options(**_CSV_OPTIONS).options(**source.options)
    rows = reader.schema(reader.load(listing.path).schema.add(MALFORMED_LINE, "string")).load(listing.path)
    texts = [name for name, kind in rows.dtypes if kind == "string" and name != MALFORMED_LINE]
    return with_columns(_with_origin(rows, listing.path), {name: _unless_null(F.col(quoted(name))) for name in texts})


def _separator(header: str) -> str:
    return max(",\t;|", key=lambda separator: len(next(csv.reader([header], delimiter=separator), [])))


def _unless_null(text: Column) -> Column:
    return F.when(~text.isin(_CSV_NULLS), text)


def _with_origin(rows: DataFrame, location: str) -> DataFrame:
    try:
        origin = F.col("_metadata.file_path")
        _ = rows.select(origin).schema
    except AnalysisException:  # A view has no files.
        origin = F.lit(location)
    rows = rows.withColumn(SOURCE_FILE, origin)
    return rows if MALFORMED_LINE in rows.columns else rows.withColumn(MALFORMED_LINE, F.lit(None).cast("string"))


def _causes(error: Exception) -> str:
    """The first line of an error and of its root cause, with no stack."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    first = lines[1].removeprefix(": ") if isinstance(error, Py4JJavaError) else lines[0]
    if first.endswith(":") and not isinstance(error, Py4JJavaError):
        first = " ".join(lines[:2])
    roots = [line for line in lines if line.startswith("Caused by:")]
    return "\n".join(line[:500] for line in [first, *roots[-1:]])
