"""What a path holds: which files, in which format, and how Spark should find them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Self
from urllib.parse import unquote, urlsplit

from pyspark.sql import DataFrame, SparkSession

from trueup.errors import UsageError

_FORMATS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    ".orc": "orc",
}
_FROM_FIRST_WILDCARD = re.compile(r"/[^/]*(?<!\\)[*?\[{].*")
_SCHEME_AND_HOST = re.compile(r"^[A-Za-z][A-Za-z0-9+.-]+:(//[^/]*)?")


@dataclass(frozen=True)
class Listing:
    path: str
    files: list[str]
    is_whole: bool = True

    @property
    def globs(self) -> list[str]:
        return [self.path] if self.is_whole else [as_glob(file) for file in self.files]

    def only(self, files: list[str]) -> Self:
        return replace(self, files=files, is_whole=self.is_whole and len(files) == len(self.files))

    def spread(self, count: int) -> Self:
        """At most this many files, evenly spaced from the first to the last."""
        return self.only(sorted({self.files[n * (len(self.files) - 1) // (count - 1)] for n in range(count)}))

    def narrowed(self, spark: SparkSession, narrow: Callable[[DataFrame], DataFrame]) -> Self:
        """The files whose `key=value` folders pass a filter. Where none does, one stays to give the columns."""
        files = spark.read.format("binaryFile").options(**self.discovery_options()).load(self.globs)
        try:
            wanted = narrow(files.select("*", "_metadata").drop("path", "modificationTime", "length", "content"))
        except UsageError:  # The filter needs a column that is inside the files.
            return self
        paths = {path_of(uri) for (uri,) in wanted.select("_metadata.file_path").collect()}
        return self.only([file for file in self.files if path_of(file) in paths] or self.files[-1:])

    def format(self) -> str:
        formats = {file: _format_of(file) for file in self.files}
        usual = Counter(formats.values()).most_common(1)[0][0]
        stray = next((file for file, found in formats.items() if found is None or found != usual), None)
        if usual is None or stray:
            raise UsageError(
                f"Cannot tell one format from the file names in {self.path}: see {stray}. "
                "Set `format`, or narrow `path` with a glob such as *.parquet."
            )
        return usual

    def discovery_options(self) -> dict[str, str]:
        """Left alone, Spark skips plain subfolders without a word, and drops the `key=value` folders of a glob."""
        root = without_escapes(_FROM_FIRST_WILDCARD.sub("", self.path))
        depth = len(PurePosixPath(_SCHEME_AND_HOST.sub("", root)).parts)
        folders_of = {file: path_of(file).parts[depth:-1] for file in self.files}
        folders = {part for parts in folders_of.values() for part in parts}
        if any("=" not in folder for folder in folders):
            return {"recursiveFileLookup": "true"}
        if folders and (stray := next((file for file, parts in folders_of.items() if not parts), None)):
            raise UsageError(f"{stray} lies beside `key=value` folders, where Spark would skip it. Move it into one.")
        return {"basePath": root} if folders else {}


def list_files(spark: SparkSession, path: str) -> Listing:
    files = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(path).inputFiles()
    if not files:
        raise UsageError(f"{path} holds no files with data. Check `path`.")
    return Listing(path, sorted(files))


def as_glob(uri: str) -> str:
    """One listed file, as a path that Spark reads literally."""
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", unquote(uri))


def without_escapes(glob: str) -> str:
    return re.sub(r"\\(.)", r"\1", glob)


def path_of(uri: str) -> PurePosixPath:
    return PurePosixPath(unquote(urlsplit(uri).path))


def _format_of(uri: str) -> str | None:
    suffixes = reversed(path_of(uri).suffixes)
    return next((_FORMATS[suffix.lower()] for suffix in suffixes if suffix.lower() in _FORMATS), None)
