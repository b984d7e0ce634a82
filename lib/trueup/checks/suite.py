"""Great Expectations judges a table's figures. On the Spark frame itself, a suite would scan it many times."""

import math
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from trueup.checks.figures import Check

# A Great Expectations context is global to the process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Verdict:
    table: str
    check: Check
    passed: bool

    def __str__(self) -> str:
        limits = (("at least", self.check.min), ("at most", self.check.max))
        bounds = " and ".join(f"{word} {_number(limit)}" for word, limit in limits if limit is not None)
        found = f'{self.table}: the check "{self.check.name}" found {_number(self.check.value)}, and allows {bounds}.'
        return f"{found} {self.check.advice}".strip()


def warm_up() -> None:
    """Great Expectations takes seconds to load, which can pass while the JVM starts."""
    with _ONE_AT_A_TIME:
        _figures_batch()


def judge(table: str, checks: Sequence[Check]) -> list[Verdict]:
    with _ONE_AT_A_TIME:
        batch = _figures_batch().get_batch({"dataframe": pd.DataFrame([{c.name: _finite(c.value) for c in checks}])})
        results = batch.validate(_suite(table, checks), result_format="BOOLEAN_ONLY").results
    passed = {result.expectation_config.kwargs["column"] for result in results if result.success}
    return [Verdict(table, check, check.name in passed) for check in checks]


def _suite(table: str, checks: Sequence[Check]) -> Any:
    import great_expectations as gx

    # Unlike the expectations on values, this one fails on a null.
    expect = gx.expectations.ExpectColumnMaxToBeBetween
    return gx.ExpectationSuite(table, [expect(column=c.name, min_value=c.min, max_value=c.max) for c in checks])


@cache
def _figures_batch() -> Any:
    # Left alone, the library reports its use to its makers.
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("figures").add_dataframe_asset("figures")
    return asset.add_batch_definition_whole_dataframe("figures")


def _finite(value: float) -> float:
    return float(value) if math.isfinite(value) else math.nan


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
