"""The only way to write a table: measure, have Great Expectations judge, then commit."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check, Figures, contract_checks, measure
from trueup.checks.suite import judge
from trueup.contracts import contract
from trueup.errors import Refusal
from trueup.frames import quoted
from trueup.steps.context import Job


@dataclass(frozen=True)
class Approved:
    """Rows that passed their checks. Tables that belong together are all approved before any is committed."""

    job: Job
    table: str
    rows: DataFrame
    replacing: str | None

    def commit(self, note: str | None = None) -> None:
        self.job.run.warehouse.write(contract(self.table), self.rows, self.replacing, note)


def commit_together(tables: Iterable[Approved]) -> None:
    """Small commits are mostly waiting, so they overlap."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(Approved.commit, tables))


def measure_table(
    table: str, rows: DataFrame, replacing: str | None, extras: Mapping[str, Column] | None = None, by_day: bool = False
) -> Figures:
    # Delta does not enforce the predicate on the write that creates a table.
    strays = F.count_if(~F.expr(replacing or "true").eqNullSafe(True))
    return measure(rows, contract(table), {"stray rows": strays, **(extras or {})}, by_day)


def approve(
    job: Job, table: str, rows: DataFrame, replacing: str | None, figures: Figures, checks: Iterable[Check] = ()
) -> Approved:
    rules = contract(table)
    strays = Check("rows outside what is replaced", figures.total("stray rows"), max=0)
    enforce(job, table, [*checks, *contract_checks(rows, rules, figures), strays])
    carried = [name for name in rows.columns if name not in rules.names]
    return Approved(job, table, rows.select(*rules.names, *map(quoted, carried)), replacing)


def enforce(job: Job, table: str, checks: Sequence[Check]) -> None:
    verdicts = judge(table, checks)
    job.record.verdicts.extend(verdicts)
    failures = [verdict for verdict in verdicts if not verdict.passed]
    may_force = all(verdict.check.forcible for verdict in failures)
    if may_force and job.run.force:
        job.record.notes.extend(f"Forced past {verdict}" for verdict in failures)
    elif failures:
        way_out = " If the data is right, run once with --force." * may_force
        raise Refusal("\n".join([*map(str, failures[:3]), f"Nothing was written to {table}.{way_out}"]))
