"""The `evaluate` job: does each correction help a model on these logs?"""

from importlib.util import find_spec

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from trueup.checks.figures import Check
from trueup.config import Config
from trueup.errors import UsageError, did_you_mean
from trueup.frames import quoted
from trueup.handoff.comparisons import MIN_JUDGED_POSITIVES, Experiment
from trueup.handoff.split import PARTS
from trueup.steps.context import Job
from trueup.steps.holdout import Holdout, hold_out
from trueup.steps.publish import enforce
from trueup.steps.window import Window
from trueup.transforms import values
from trueup.transforms.propensity import request_hash
from trueup.transforms.splitting import PART

# The driver trains on at most this many rows of each part, and on fewer where they are wide.
_MAX_ROWS, _NARROW_FEATURES = [1_000_000, 200_000, 500_000], 25
_COLUMNS = ["clicked", "randomized", "ipw", "duration_seconds", "duration_label", "log_q"]
_STEPS = 1 << 30


def check_request(config: Config, judge: str | None) -> None:
    if judge and judge not in config.logs.labels:
        advice = did_you_mean(judge, config.logs.labels) if config.logs.labels else "Add it there."
        raise UsageError(f"--judge names `{judge}`, which is not in `logs.labels`. {advice}")
    if not find_spec("lightgbm"):
        raise UsageError("`trueup evaluate` needs LightGBM: pip install lightgbm")


def evaluate(job: Job, window: Window, judge: str | None, validation_days: int | None, test_days: int | None) -> None:
    config = job.run.config
    held = hold_out(job, window, validation_days, test_days, with_ipw=True)
    ids = [name for name in ("user_id", "context", "segment", "item_id") if name in config.mapped]
    kept = {f"kept {name}": _feature(held.rows, name) for name in config.logs.keep}
    usable = {name: column for name, column in kept.items() if column is not None}
    if len(usable) < len(kept):
        job.record.notes.append("Kept columns that are not numbers, flags or text were not used.")
    rows = _sample(held, window, {**{name: F.col(name) for name in ids}, **usable}, judge)
    clicks = rows[rows.clicked].part.value_counts()
    advice = "A comparison needs more. Widen the range, --validation-days or --test-days."
    checks = [
        Check(f"clicks in {part}", int(clicks.get(n, 0)), MIN_JUDGED_POSITIVES, None, advice)
        for n, part in enumerate(PARTS)
    ]
    if judge:
        advice = f"`{judge}` must be a flag, or a number from 0 up where more is better."
        checks.append(Check("rows with a readable judge", int(rows.outcome.notna().sum()), 1, None, advice))
        checks.append(Check("rows with a negative judge", int((rows.outcome < 0).sum()), None, 0, advice))
    enforce(job, "evaluate", checks)

    has_watch_time, has_buckets = "watch_seconds" in config.mapped, held.fit.buckets is not None
    applies = {
        "clickbait": has_watch_time and "clicked" in config.mapped,
        "position": held.fit.propensities is not None,
        "duration": has_buckets,
    }
    features = [*ids, *usable, *["duration_seconds"] * has_buckets]
    job.report(f"training on {(rows.part == 0).sum():,} rows")
    experiment = Experiment(rows, features, [bias for bias in applies if applies[bias]], judge, has_watch_time)
    job.record.details["rows"] = {part: int((rows.part == number).sum()) for number, part in enumerate(PARTS)}
    job.record.details["comparisons"] = list(experiment.comparisons())


def _feature(rows: DataFrame, name: str) -> Column | None:
    column, kind = F.col(quoted(name)), rows.schema[name].dataType
    if isinstance(kind, T.NumericType | T.BooleanType):
        return column.cast("double")
    return column if isinstance(kind, T.StringType) else None


def _sample(held: Holdout, window: Window, features: dict[str, Column], judge: str | None) -> pd.DataFrame:
    """Whole requests, in an order that does not depend on partitioning."""
    width = max(1, len(features) / _NARROW_FEATURES)
    sizes = [sum(rows for day, rows in window.rows_by_day.items() if day in held.days[part]) for part in PARTS]
    rates = F.lit([min(1.0, most / width / size) for most, size in zip(_MAX_ROWS, sizes, strict=True)])
    request = request_hash("evaluate")
    is_drawn = F.pmod(request, _STEPS) < F.get(rates, F.col(PART)) * _STEPS
    columns = {
        **features,
        **{name: F.col(name) for name in _COLUMNS},
        "part": F.col(PART),
        "request": request,
        "cluster": F.when(F.col("user_id").isNotNull(), F.xxhash64("user_id")).otherwise(request),
        "seconds": F.when(F.col("clicked"), F.col("watch_weight")).otherwise(0.0),
        "order": F.xxhash64(request, "item_id", "position"),
    }
    if judge:
        logged = F.col(quoted(judge)), held.rows.schema[judge].dataType
        columns["outcome"] = F.coalesce(values.as_number(*logged), values.as_flag(*logged).cast("double"))
    rows = held.rows.where(is_drawn & F.col("ipw").isNotNull()).select(*(columns[name].alias(name) for name in columns))
    return rows.toArrow().to_pandas().sort_values(["request", "order", "seconds"], ignore_index=True)
