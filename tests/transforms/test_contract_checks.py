import pytest

from trueup.checks.figures import contract_checks, measure
from trueup.checks.suite import judge
from trueup.contracts import contract

GOOD = {
    "fit_date": "DATE '2026-03-01'",
    "fit_id": "'fit'",
    "item_id": "string(id)",
    "impressions": "1L",
    "positives": "0L",
    "watch_seconds": "0D",
    "item_probability": "0.5D",
    "log_q": "-0.7D",
}


@pytest.mark.parametrize(
    ("rows", "change", "failed"),
    [
        (3, {}, []),
        (0, {}, ["rows"]),
        (3, {"item_id": "'same'"}, ["repeats of (fit_id, item_id)"]),
        (3, {"positives": "IF(id = 1, NULL, 0L)"}, ["nulls in positives"]),
        (3, {"log_q": "IF(id = 1, double('nan'), -1D)"}, ["largest log_q"]),
        (3, {"item_probability": "id / 2"}, ["smallest item_probability"]),
        (3, {"impressions": "1"}, ["columns missing or of the wrong type"]),
    ],
)
def test_each_kind_of_rule_can_fail(spark, rows, change, failed):
    rules = contract("item_frequencies")
    frame = spark.range(rows).selectExpr(*(f"{value} AS {name}" for name, value in (GOOD | change).items()))
    verdicts = judge(rules.table, contract_checks(frame, rules, measure(frame, rules)))
    assert [verdict.check.name for verdict in verdicts if not verdict.passed] == failed
