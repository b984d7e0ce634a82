"""What an export's parts must hold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from trueup.checks.figures import Check
from trueup.limits import MAX_POSITION

_MAX_VALUE, _MAX_UNLABELLED_SHARE = 1e15, 0.05


def measure_parts(rows: DataFrame, part: Column, list_length: Column) -> dict[int, dict[str, Any]]:
    """A part with no rows has zeros."""
    label, weight = F.col("label"), F.col("weight")
    measures = {
        "rows": F.count("*"),
        "positives": F.count_if((label > 0) & (weight > 0)),
        "nulls": F.count_if(label.isNull() | weight.isNull()),
        "smallest label or weight": F.min(F.least(label, weight)),
        "largest label": F.max(label),
        "largest weight": F.max(weight),
        "longest list": F.max(list_length),
    }
    parts = rows.groupBy(part).agg(*(measure.alias(name) for name, measure in measures.items())).collect()
    return defaultdict(lambda: dict.fromkeys(measures, 0), {each[0]: each.asDict() for each in parts})


def export_checks(figures: Mapping[int, Mapping[str, Any]], parts: Sequence[str], is_soft: bool) -> list[Check]:
    rules = [
        (
            "positives",
            1,
            None,
            "Choose other days. For a ranker, they must be in lists of two rows or more, which `request_id` names.",
        ),
        ("nulls", None, 0, ""),
        ("smallest label or weight", 0, None, ""),
        ("largest label", None, 1 if is_soft else _MAX_VALUE, ""),
        ("largest weight", None, _MAX_VALUE, ""),
        ("longest list", None, MAX_POSITION, "Check that `request_id` names one list."),
    ]
    return [
        Check(f"{name} in {part}", figures[number][name], low, high, advice)
        for number, part in enumerate(parts)
        for name, low, high, advice in rules
    ]


def unlabelled_check(share: float) -> Check:
    advice = (
        "They are in slots or segments that the training days lack or, for the label `completion`, have no duration. "
        "Forcing leaves them out."
    )
    return Check("share of rows that the fit cannot label", share, None, _MAX_UNLABELLED_SHARE, advice, True)
