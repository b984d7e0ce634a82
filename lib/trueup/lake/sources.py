"""Reads the logs or another input as they are, pinned to one set of files or one version."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from trueup.config import Source
from trueup.errors import UsageError
from trueup.frames import MALFORMED_LINE, SOURCE_FILE, quoted, union
from trueup.hashing import fingerprint
from trueup.lake.csv_files import read_csv
from trueup.lake.delta import latest_version
from trueup.lake.failures import SPARK_FAILURES, causes_of, naming_unreadable_input, unreadable
from trueup.lake.files import Listing, as_glob, list_files, without_escapes

# Drops the rows of unwanted days. It raises `UsageError` on a frame that lacks the columns to tell.
Narrow = Callable[[DataFrame], DataFrame]

_SAMPLED_FILES = 12


@dataclass(frozen=True)
class SourceRows:
    """`rows` has the source's columns, `SOURCE_FILE` and `MALFORMED_LINE`. Only a CSV source has a `separator`."""

    rows: DataFrame
    version: int | str | None
    separator: str | None = None
    has_commas_in_numbers: bool = False
    is_partial: bool = False
    lacking: Mapping[str, str] = field(default_factory=dict)


def read_source(
    spark: SparkSession, source: Source, narrow: Narrow | None = None, sample_rows: int | None = None
) -> SourceRows:
    """`narrow` spares opening some files, and may leave unwanted rows. A sample is the first rows of a few files."""
    try:
        with naming_unreadable_input():
            read = _read_table(spark, source) if source.table else _read_path(spark, source, narrow, sample_rows)
            return _sampled(read, narrow, sample_rows) if sample_rows else read
    except SPARK_FAILURES as error:
        raise UsageError(f"Cannot read {source.location}: {causes_of(error)}") from error


def _read_table(spark: SparkSession, source: Source) -> SourceRows:
    reader, name = spark.read.options(**source.options), source.location
    _ = reader.table(name).schema  # Fails on anything but a table's name, before that name goes into SQL.
    version = latest_version(spark, name)
    return SourceRows(_with_origin(_pinned(reader, source, version).table(name), name), version)


def _read_path(spark: SparkSession, source: Source, narrow: Narrow | None, sample_rows: int | None) -> SourceRows:
    path = source.location
    if source.format in (None, "delta"):
        version = latest_version(spark, f"delta.{quoted(without_escapes(path))}")
        if version is not None or source.format:
            reader = _pinned(spark.read.format("delta").options(**source.options), source, version)
            return SourceRows(_with_origin(reader.load(without_escapes(path)), path), version)
    listing = whole = list_files(spark, path)
    file_format, version_of_files = source.format or listing.format(), f"{fingerprint(listing.files):016x}"
    if narrow and (file_format == "csv" or sample_rows):
        listing = listing.narrowed(spark, narrow)
    wanted = len(listing.files)
    if sample_rows:
        listing = listing.spread(_SAMPLED_FILES)
    is_partial = len(listing.files) < wanted
    if file_format == "csv":
        csv = read_csv(spark, listing, source.options, sample_rows)
        return SourceRows(csv.rows, version_of_files, csv.separator, csv.has_commas_in_numbers, is_partial, csv.lacking)
    reader = spark.read.format(file_format).options(**whole.discovery_options())
    if file_format == "json":
        rows = _read_json(spark, reader, listing, source)
    else:
        rows = _with_newest_columns(_load(reader.options(**source.options), listing), reader, listing, file_format)
    return SourceRows(_with_origin(rows, path), version_of_files, is_partial=is_partial)


def _read_json(spark: SparkSession, reader: DataFrameReader, listing: Listing, source: Source) -> DataFrame:
    first_line = spark.read.text(as_glob(listing.files[0])).where("trim(value) != ''")
    # An array that ends on its line is read as a line, since more may follow.
    has_arrays = any(opens for (opens,) in first_line.select(F.col("value").rlike(r"^\s*\[")).head(1))
    text = partial(spark.read.text, listing.globs, recursiveFileLookup=True)
    is_array = has_arrays and not text().where(F.col("value").rlike(r"^\s*\[(?!.*\]\s*$)")).isEmpty()
    if is_array and len(listing.files) > 1:
        texts = text(wholetext=True)
        if other := texts.where(~F.col("value").rlike(r"^\W*?\[|^\s*$")).select("_metadata.file_path").head(1):
            raise UsageError(f"{other[0][0]} is not one JSON array, as others are. Save all of them alike.")
    reader = reader.options(columnNameOfCorruptRecord=MALFORMED_LINE, multiLine=is_array)
    rows = _load(reader.options(**source.options), listing)
    if rows.columns in ([], [MALFORMED_LINE]):
        raise UsageError(f"{listing.path} holds neither one JSON object a line nor a JSON array of objects.")
    return rows


def _load(reader: DataFrameReader, listing: Listing) -> DataFrame:
    try:
        rows = reader.load(listing.globs)
        _ = rows.schema
    except SPARK_FAILURES as error:
        # Spark reads the first file's footer for the columns, and does not always say which file that was.
        if "footer" in causes_of(error).lower():
            raise unreadable(f"{listing.files[0]}: {causes_of(error)}") from error
        raise
    return rows


def _with_newest_columns(rows: DataFrame, reader: DataFrameReader, listing: Listing, file_format: str) -> DataFrame:
    """Spark takes the columns from one file, and merging every file's would cost more with each day of history."""
    if len(listing.files) == 1:
        return rows
    try:
        newest = rows.sparkSession.read.format(file_format).load(as_glob(listing.files[-1])).schema
    except SPARK_FAILURES:  # A broken file stops only the runs that read its day, and they name it.
        return rows
    known = {name.lower() for name in rows.columns}
    added = [each for each in newest if each.name.lower() not in known]
    return reader.schema(StructType([*rows.schema, *added])).load(listing.globs) if added else rows


def _sampled(read: SourceRows, narrow: Narrow | None, sample_rows: int) -> SourceRows:
    """A file's first rows hold whole lists, and reading them costs the same however large the file is."""
    rows = narrow(read.rows).select(*map(quoted, read.rows.columns)) if narrow else read.rows
    files = read.rows.inputFiles() if isinstance(read.version, str) else []
    names = [F.col(SOURCE_FILE).endswith(file.split("/", 3)[3]) for file in files] or [F.lit(True)]
    heads = [rows.where(is_in_file).limit(sample_rows // len(names)) for is_in_file in names]
    sample = union(heads).persist()
    sizes = sample.groupBy(F.col(SOURCE_FILE) if files else F.lit("")).count()
    is_cut = any(size[1] == sample_rows // len(names) for size in sizes.collect())
    return replace(read, rows=sample, is_partial=read.is_partial or is_cut)


def _pinned(reader: DataFrameReader, source: Source, version: int | None) -> DataFrameReader:
    user_chose_version = {"versionasof", "timestampasof"} & {key.lower() for key in source.options}
    return reader if version is None or user_chose_version else reader.option("versionAsOf", version)


def _with_origin(rows: DataFrame, location: str) -> DataFrame:
    try:
        origin = F.col("_metadata.file_path")
        _ = rows.select(origin).schema
    except AnalysisException:  # A view has no files.
        origin = F.lit(location)
    rows = rows.withColumn(SOURCE_FILE, origin)
    return rows if MALFORMED_LINE in rows.columns else rows.withColumn(MALFORMED_LINE, F.lit(None).cast("string"))
