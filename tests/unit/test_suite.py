import math

from trueup.checks.figures import Check
from trueup.checks.suite import judge


def test_great_expectations_fails_what_is_out_of_bounds_or_not_a_number():
    values = {"inside": 0.5, "on the edge": 1, "above": 1.001, "below": -1, "nan": math.nan, "infinite": math.inf}
    verdicts = judge("table", [Check(name, value, 0, 1) for name, value in values.items()])
    assert [verdict.check.name for verdict in verdicts if verdict.passed] == ["inside", "on the edge"]
    assert str(verdicts[2]) == 'table: the check "above" found 1.001, and allows at least 0 and at most 1.'
