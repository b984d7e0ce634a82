from datetime import date, timedelta

import pandas as pd
import pytest

from trueup.stats.propensity.rollout import Schedule


def schedule(*days):
    """Each day is a dict of impressions by version."""
    first = date(2026, 3, 1)
    rows = [(first + timedelta(n), *version) for n, day in enumerate(days) for version in day.items()]
    return Schedule.of(pd.DataFrame(rows, columns=["event_date", "ranker_version", "impressions"]))


A, B, BOTH = {"a": 1000}, {"b": 1000}, {"a": 500, "b": 500}


@pytest.mark.parametrize(
    ("days", "took_turns"),
    [
        ([], False),
        ([A, A, A], False),
        ([BOTH, {"a": 700, "b": 300}, BOTH], False),
        ([A, A, B], True),
        ([{"a": 999, "b": 1}, {"a": 1, "b": 999}], True),
    ],
)
def test_took_turns(days, took_turns):
    assert schedule(*days).took_turns == took_turns


def test_spans_hold_the_days_next_to_each_switch():
    assert list(schedule(A, A, B, B, B, BOTH, A, A).spans().values()) == [0, 1, 1, 3, 4, 4, 4, 7]


def test_a_version_a_day_is_a_retrained_ranker():
    assert schedule(*({f"v{day}": 1000} for day in range(7))).is_retrained_daily
    assert not schedule(*({f"v{day // 7}": 1000} for day in range(28))).is_retrained_daily
