"""Works out, from the first lines of a delimited file, its separator and where its header is."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_high
from typing import Self

from trueup.errors import UsageError
from trueup.frames import comparable

SEPARATORS = [",", "\t", ";", "|"]
_NUMBER_OR_TIME = re.compile(r"[+-]?\d[\d.,:/ TZ+-]*(?i:[ap]m|utc)?")


@dataclass(frozen=True)
class Layout:
    """`header` has the cells as they are written, and is empty in a file with none. `titles` are the rows above it."""

    separator: str
    width: int
    header: tuple[str, ...] = ()
    titles: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of(cls, lines: Sequence[str], separator: str | None, has_header: bool | None) -> Self:
        separator = separator or _sniff_separator(lines)
        rows = [row for row in _parse(lines, separator) if any(row)]
        if not rows:
            raise UsageError("The first file holds no rows. Remove it, or check `path`.")
        usual = median_high(map(_filled, rows))
        # A table's index has no name, so its header is one cell short.
        top = next(number for number, row in enumerate(rows) if _filled(row) + (not row[0]) >= usual)
        if has_header is False or (has_header is None and _is_data(rows[top], rows[top + 1 :])):
            return cls(separator, Counter(map(len, rows)).most_common(1)[0][0])
        # Some writers end each row with a separator, and not the header.
        width = max(len(rows[top]), median_high(len(row) if not row[-1] else 0 for row in rows[top:]))
        return cls(separator, width, rows[top], tuple(rows[:top]))

    @property
    def names(self) -> list[str]:
        """A column with no name, or with an earlier one's, is called as Spark calls it."""
        cells = [*self.header, *[""] * (self.width - len(self.header))]
        lowered = [cell.lower() for cell in cells]
        return [cell if cell and lowered.index(cell.lower()) == n else f"_c{n}" for n, cell in enumerate(cells)]

    def headed_by(self, line: str) -> Self | None:
        """Another file's layout, if the line is its header: it has over half of this one's names."""
        spelling = {comparable(name): name for name in self.header if name}
        for separator in [self.separator, *SEPARATORS]:
            cells = _parse([line], separator)[0]
            if cells == self.header:
                return replace(self, separator=separator)
            if len(spelling.keys() & set(map(comparable, cells))) > len(spelling) / 2:
                return replace(self, separator=separator, width=len(cells), header=cells)
        return None


def _sniff_separator(lines: Sequence[str]) -> str:
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=SEPARATORS)
    return str(dialect.delimiter) if dialect and dialect.delimiter in SEPARATORS else ","


def _parse(lines: Sequence[str], separator: str) -> list[tuple[str, ...]]:
    # Python's reader takes a separator of one character, and Spark's any text.
    marked = [line.lstrip("\ufeff").replace(separator, "\x1f") for line in lines]
    rows = csv.reader(marked, delimiter="\x1f", skipinitialspace=True)
    return [tuple(cell.replace("\x1f", separator).strip() for cell in row) for row in rows]


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A header has words above columns of numbers or times."""
    numeric = [bool(_NUMBER_OR_TIME.fullmatch(cell)) for cell in row]
    votes = Counter(n for other in below for n, cell in enumerate(other[: len(row)]) if _NUMBER_OR_TIME.fullmatch(cell))
    named = sum(not numeric[n] and row[n].lower() not in ("", "null", "na") for n in votes if votes[n] > len(below) / 2)
    return any(numeric) and not named
