"""Everything that a table's checks need, measured in one aggregate pass."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.contracts import ColumnRule, Contract
from trueup.frames import quoted


@dataclass(frozen=True)
class Check:
    """A measured value and its bounds. `--force` overrides a forcible check, which judges what is plausible."""

    name: str
    value: float
    min: float | None = None
    max: float | None = None
    advice: str = ""
    forcible: bool = False


@dataclass(frozen=True)
class Figures:
    """Measures for each day or, under None, for all rows at once, which is faster."""

    by_day: dict[date | None, dict[str, Any]]

    def values(self, name: str) -> list[Any]:
        return [figures[name] for figures in self.by_day.values() if figures[name] is not None]

    def total(self, name: str) -> Any:
        return sum(self.values(name))


def measure(
    rows: DataFrame, contract: Contract, extras: Mapping[str, Column] | None = None, by_day: bool = False
) -> Figures:
    measures = {"rows": F.count("*"), **(extras or {})}
    if contract.key:
        measures["keys"] = F.count_distinct(F.struct(*contract.key))
    for rule in contract.columns:
        measures.update(_measures(rule))
    groups = rows.groupBy(["event_date"] if by_day else []).agg(*(measures[name].alias(name) for name in measures))
    found = {each.event_date if by_day else None: each.asDict() for each in groups.collect()}
    return Figures({day: found[day] for day in sorted(found, key=lambda day: day or date.min)})


def contract_checks(rows: DataFrame, contract: Contract, figures: Figures) -> list[Check]:
    types = dict(rows.dtypes)
    mistyped = [rule.name for rule in contract.columns if types.get(rule.name) != rule.type]
    checks = [Check("columns missing or of the wrong type", len(mistyped), max=0, advice=", ".join(mistyped))]
    if not contract.may_be_empty:
        checks.append(Check("rows", figures.total("rows"), min=1))
    if contract.key:
        checks.append(
            Check(f"repeats of ({', '.join(contract.key)})", figures.total("rows") - figures.total("keys"), max=0)
        )
    return checks + [check for rule in contract.columns for check in _column_checks(rule, figures)]


def _measures(rule: ColumnRule) -> Iterator[tuple[str, Column]]:
    column = F.col(quoted(rule.name))
    if rule.required:
        yield f"nulls in {rule.name}", F.count_if(column.isNull())
    if rule.values:
        yield f"unknown values in {rule.name}", F.count_if(~column.isin(rule.values))
    if rule.min is not None or rule.max is not None:
        yield f"smallest {rule.name}", F.min(column)
        yield f"largest {rule.name}", F.max(column)


def _column_checks(rule: ColumnRule, figures: Figures) -> Iterator[Check]:
    for name, _ in _measures(rule):
        if name.startswith(("nulls", "unknown")):
            yield Check(name, figures.total(name), max=0)
        elif extremes := figures.values(name):
            # Spark sorts NaN above every number, so the largest value reveals one.
            extreme = min if name.startswith("smallest") else max
            value = math.nan if any(map(math.isnan, extremes)) else extreme(extremes)
            yield Check(name, value, rule.min, rule.max)
