"""How a delimited file escapes quotes, and whether its quoted values span lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import starmap
from operator import or_
from typing import Self
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from trueup.errors import UnreadableFile
from trueup.frames import MALFORMED_LINE, SOURCE_FILE


@dataclass(frozen=True)
class Quoting:
    escape: str = '"'
    has_newlines: bool = False

    @classmethod
    def of(cls, counts: Row | None) -> Self:
        """`counts` has the number of the file's lines that show each of the `quote_signs`."""
        if counts is None:
            return cls()
        return cls("\\", counts.open_escaped_quotes > 1) if counts.backslashes else cls('"', counts.open_quotes > 1)


def quote_signs(line: Column, separator: str) -> dict[str, Column]:
    start, end = rf'(^|\Q{separator}\E) *"', rf'" *(\Q{separator}\E|$)'

    def is_open(text: Column) -> Column:
        return (_occurrences(text, '"') % 2 == 1) & text.rlike(f"{start}|{end}")

    # Spark's own writer escapes with a backslash. Such a line cannot be read with doubled quotes.
    has_backslash = line.contains('\\"')
    ends_in_escape = is_open(line) & line.rlike(rf'\\"{end}')
    signs = {
        "backslashes": has_backslash & (line.rlike(rf'{start}[^"]*\\(?!""|{end})"') | ends_in_escape),
        "open_quotes": is_open(line),
        "open_escaped_quotes": is_open(F.regexp_replace(line, r"\\.", "")),
    }
    return {name: line.contains('"') & sign for name, sign in signs.items()}


def refuse_swallowed_rows(rows: DataFrame, cells: Sequence[Column], separator: str) -> None:
    """A stray quote makes one value of the rows up to the next. It then holds a row's separators for each line."""

    def holds_rows(number: int, cell: Column) -> Column:
        breaks, first_line = _occurrences(cell, "\n"), F.substring_index(cell, "\n", 1)
        lines_up = _occurrences(first_line, separator) == len(cells) - 1 - number
        # Two lines of prose can have a row's commas by chance.
        return (
            (breaks > int(separator == ","))
            & lines_up
            & (_occurrences(cell, separator) == breaks * max(len(cells) - 1, 1))
        )

    is_suspect = reduce(or_, starmap(holds_rows, enumerate(cells)), _occurrences(F.col(MALFORMED_LINE), "\n") > 1)
    if found := rows.where(is_suspect).select(SOURCE_FILE, F.substring(F.concat_ws(separator, *cells), 1, 120)).head(1):
        raise UnreadableFile(
            f"In {unquote(found[0][0])}, a quote opens a value that runs over several rows: {found[0][1]!r}\n"
            """If quotes are ordinary characters there, set `options: {quote: "", multiLine: false}`. """
            "If it is one value, set `options: {multiLine: true}`."
        )


def _occurrences(text: Column, part: str) -> Column:
    return (F.octet_length(text) - F.octet_length(F.replace(text, F.lit(part)))) / len(part.encode())
