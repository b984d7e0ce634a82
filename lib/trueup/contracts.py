"""The tables' contracts, read from `trueup.schemas`."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ruamel.yaml import YAML

_SCHEMAS = "trueup.schemas"
# Raise this, with a migration, when a table changes in a way that its readers or writers must know of.
FORMAT_VERSION = 1


@dataclass(frozen=True)
class ColumnRule:
    name: str
    type: str
    description: str
    unit: str | None = None
    required: bool = True
    min: float | None = None
    max: float | None = None
    values: list[str] | None = None


@dataclass(frozen=True)
class Contract:
    table: str
    row: str
    columns: list[ColumnRule]
    partition: str | None = None
    key: list[str] | None = None
    may_be_empty: bool = False

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def schema(self, names: list[str]) -> str:
        """The Spark schema of some of the columns, as DDL."""
        types = {column.name: column.type for column in self.columns}
        return ", ".join(f"`{name}` {types[name]}" for name in names)


def table_names() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in files(_SCHEMAS).iterdir() if file.name.endswith(".yaml"))


@cache
def contract(table: str) -> Contract:
    fields = YAML(typ="safe").load((files(_SCHEMAS) / f"{table}.yaml").read_text(encoding="utf-8"))
    inherited = contract(fields.pop("extends")).columns if "extends" in fields else []
    own = [ColumnRule(name, **rule) for name, rule in fields.pop("columns").items()]
    return Contract(table, columns=inherited + own, **fields)
