"""Reads delimited files as people save them. Every column is text, since inference would drop an id's leading zeros."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from operator import add, and_, or_
from pathlib import PurePosixPath
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame, Row, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from trueup.errors import UnreadableFile
from trueup.frames import MALFORMED_LINE, SOURCE_FILE, comparable, quoted, union
from trueup.lake.csv_layout import Layout
from trueup.lake.csv_quotes import Quoting, quote_signs, refuse_swallowed_rows
from trueup.lake.files import Listing, path_of

_OPTIONS = {
    "ignoreLeadingWhiteSpace": "true",
    "ignoreTrailingWhiteSpace": "true",
    "columnNameOfCorruptRecord": MALFORMED_LINE,
}
_NULLS = ["NULL", "null", r"\N"]
_HEAD_LINES, _HEAD_CHARACTERS, _NAMES_TO_SEEK = 50, 20_000, 12


@dataclass(frozen=True)
class Delimited:
    rows: DataFrame
    separator: str
    has_commas_in_numbers: bool
    # For each column that only some files have, a file without it.
    lacking: dict[str, str]


def read_csv(spark: SparkSession, listing: Listing, options: Mapping[str, str], most_lines: int | None) -> Delimited:
    """Files are grouped by layout, so each may order its columns in its own way. `most_lines` bounds the survey."""
    options = {key.lower(): value for key, value in options.items()}
    head = _lines(spark, listing.only(listing.files[:1]), options).select(F.substring("value", 1, _HEAD_CHARACTERS))
    first_lines = [line or "" for (line,) in head.head(_HEAD_LINES)]
    if "encoding" not in options and any("\0" in line for line in first_lines[:2]):
        raise _not_utf8(listing.files[0])
    separator, header = options.pop("sep", options.pop("delimiter", None)), options.pop("header", None)
    if comment := options.get("comment"):
        first_lines = [line for line in first_lines if not line.startswith(comment)]
    has_header = header.lower() == "true" if header else None
    first = Layout.of(first_lines, separator and separator.replace(r"\t", "\t"), has_header)

    if most_lines:
        share = 1 + most_lines // len(listing.files)
        surveys = _survey(union(_lines(spark, listing.only([f]), options).limit(share) for f in listing.files), first)
    else:
        surveys = _survey(_lines(spark, listing, options), first)
    groups = defaultdict[tuple[Layout, Quoting], list[str]](list)
    for file in listing.files:
        survey = surveys.get(path_of(file))
        if survey and survey.invalid and not survey.accented and "encoding" not in options:
            raise _not_utf8(file)
        groups[_layout_of(file, survey, first) if first.header else first, Quoting.of(survey)].append(file)
    spelling = {comparable(name): name for name in first.names}
    parts = [_read(spark, listing.only(files), *kind, options, spelling) for kind, files in groups.items()]
    rows = union(parts)
    lacking = {
        name: unquote(files[0])
        for part, files in zip(parts, groups.values(), strict=True)
        for name in rows.columns
        if name not in part.columns
    }
    return Delimited(rows, first.separator, any(survey.commas for survey in surveys.values()), lacking)


def _lines(spark: SparkSession, listing: Listing, options: Mapping[str, str]) -> DataFrame:
    reader = spark.read.option("recursiveFileLookup", "true")
    if "encoding" not in options:
        lines = reader.text(listing.globs)
    else:
        # The text reader knows only UTF-8.
        whole_lines = {"sep": "\x01", "quote": "", "encoding": options["encoding"], **_wide_encoding(options)}
        lines = reader.options(**whole_lines).schema("value string").csv(listing.globs)
    return lines.withColumn("file", F.col("_metadata.file_path"))


def _wide_encoding(options: Mapping[str, str]) -> dict[str, str]:
    """Spark cuts lines at a byte, which is only part of a character in these."""
    return {"multiLine": "true"} if options.get("encoding", "").lower().startswith(("utf-16", "utf-32")) else {}


def _survey(lines: DataFrame, first: Layout) -> dict[PurePosixPath, Row]:
    """For each file, what its lines hold that changes how it must be read. Ordinary lines are dropped unparsed."""
    line, separator = F.col("value"), first.separator
    words = sorted((name.lower().replace("_", " ").split()[0] for name in first.header if name.strip("_ ")), key=len)
    found = [F.contains(F.lower(line), F.lit(word)).cast("int") for word in words[-_NAMES_TO_SEEK:]]
    is_accented = F.octet_length(line) != F.length(line)
    signs = {
        "invalid": ~F.is_valid_utf8(line),
        "accented": is_accented & F.is_valid_utf8(line),
        **quote_signs(line, separator),
        "commas": line.contains('"') & line.rlike(r'"-?[\d.]+,\d') if separator == "," else line.rlike(r"\d,\d"),
    }
    is_header = reduce(add, found, F.lit(0)) > len(found) / 2
    noted = lines.where(reduce(or_, signs.values()) | is_header).groupBy("file")
    counts = [F.count_if(sign).alias(name) for name, sign in signs.items()]
    # Data lines that happen to hold the names are longer than a header, or at least do not reach the driver.
    headers = F.slice(F.sort_array(F.collect_set(F.when(is_header, F.struct(F.length(line), line)))), 1, 5)
    files = noted.agg(*counts, headers["value"].alias("headers")).collect()
    return {path_of(file.file): file for file in files}


def _layout_of(file: str, survey: Row | None, first: Layout) -> Layout:
    layouts = [layout for line in (survey.headers if survey else []) if (layout := first.headed_by(line))]
    if len({tuple(map(comparable, layout.names)) for layout in layouts}) == 1:
        return layouts[0]
    fault = "has two different headers" if layouts else f"has no header like the first file's ({first.header[0]}, ...)"
    raise UnreadableFile(f"{unquote(file)} {fault}. Repair it, or move it out of the path.")


def _read(
    spark: SparkSession,
    listing: Listing,
    layout: Layout,
    quoting: Quoting,
    options: Mapping[str, str],
    spelling: Mapping[str, str],
) -> DataFrame:
    names = [spelling.get(comparable(name), name) for name in layout.names]
    schema = StructType([StructField(name, StringType()) for name in [*names, MALFORMED_LINE]])
    own = {
        "sep": layout.separator,
        "escape": quoting.escape,
        "multiLine": str(quoting.has_newlines),
        **_wide_encoding(options),
    }
    reader = spark.read.options(**_OPTIONS, **own, **listing.discovery_options()).options(**options)
    rows = reader.schema(schema).csv(listing.globs).withColumn(SOURCE_FILE, F.col("_metadata.file_path"))
    cells = [F.col(quoted(name)) for name in names]
    cells[0] = F.nullif(F.replace(cells[0], F.lit("\ufeff")), F.lit("")) if quoting.has_newlines else cells[0]
    if quoting.has_newlines and "multiline" not in options:
        refuse_swallowed_rows(rows, cells, layout.separator)
    headers = [_starts_with(cells, layout.header)] if layout.header else []
    is_furniture = reduce(or_, [*headers, *(_is_title(cells, row) for row in layout.titles)], F.lit(False))
    table = rows.where(~is_furniture & F.coalesce(*cells).isNotNull())
    return table.withColumns({name: F.when(~cell.isin(_NULLS), cell) for name, cell in zip(names, cells, strict=True)})


def _is_title(cells: Sequence[Column], row: Sequence[str]) -> Column:
    """A row of data can start with the title's text too."""
    others = [cell for cell, text in zip_longest(cells, row[: len(cells)]) if not text]
    return _starts_with(cells, row) & F.coalesce(*others, F.lit(None)).isNull()


def _starts_with(cells: Sequence[Column], row: Sequence[str]) -> Column:
    texts = [(cell, text) for cell, text in zip(cells, row, strict=False) if text]
    # A byte-order mark can hide the quotes of the first cell.
    texts = texts[1:] if len(texts) > 2 else texts
    return reduce(and_, (cell.eqNullSafe(text) for cell, text in texts[:_NAMES_TO_SEEK]))


def _not_utf8(file: str) -> UnreadableFile:
    return UnreadableFile(
        f"{unquote(file)} is not UTF-8 text. Name its encoding, such as `options: {{encoding: iso-8859-1}}` or utf-16."
    )
