"""Writes tables.md from the contracts in schemas/."""

from pathlib import Path

from trueup.contracts import ColumnRule, contract

DOCS = Path(__file__).parent
TABLES = [
    "training_set",
    "impressions",
    "quarantine",
    "propensities",
    "duration_buckets",
    "item_frequencies",
    "user_interests",
    "calibrators",
    "recommendations",
    "runs",
]

INTRODUCTION = """\
# Tables

<!-- Written by docs/render_tables.py from schemas/. Edit those. -->

Each table is a Delta table at `<warehouse>/<table>`. Spark, Polars and `deltalake` read them with their defaults. Ids
are strings, and a blank id is null. `impressions` and `training_set` also have the columns named in `logs.keep` and
`logs.labels`.

A fit's tables hold every fit, so filter them by `fit_id`. The tables named `daily_*` are internal: they hold each day's
counts, so that a daily run reads one day of rows. Deleting them costs only the time to count again.
"""


def render() -> str:
    return "\n".join([INTRODUCTION, *map(_section, TABLES)])


def _section(table: str) -> str:
    rules, facts = contract(table), []
    columns = rules.columns
    if table == "training_set":
        facts.append("It has every column of `impressions`, and these.")
        columns = [column for column in columns if column not in contract("impressions").columns]
    if rules.partition:
        facts.insert(0, f"Partitioned by `{rules.partition}`.")
    if rules.key:
        facts.append(f"The key is `{'`, `'.join(rules.key)}`.")
    lines = [f"## {table}", "", " ".join([f"One row is {rules.row}.", *facts]), ""]
    return "\n".join([*lines, "| Column | Type | Allows | Meaning |", "|---|---|---|---|", *map(_row, columns), ""])


def _row(column: ColumnRule) -> str:
    allowed = [f"`{value}`" for value in column.values or []]
    if column.min is not None:
        bounds = f"{column.min:g} or more" if column.max is None else f"{column.min:g} to {column.max:g}"
        allowed.append(f"{bounds} {column.unit or ''}".strip())
    if not column.required:
        allowed.append("null")
    return f"| `{column.name}` | `{column.type}` | {', '.join(allowed)} | {column.description} |"


if __name__ == "__main__":
    (DOCS / "tables.md").write_text(render(), encoding="utf-8")
