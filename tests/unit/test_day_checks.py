import math
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from position_counts import FIT_DATE, shuffled_counts
from trueup.checks.curves import curve_change_check
from trueup.checks.days import Profile, day_checks
from trueup.config import Config
from trueup.stats.propensity.segments import CurveFitter
from trueup.stats.propensity.table import estimated_rows

LOGS = {"path": "logs", "columns": {"timestamp": "ts", "item_id": "item", "clicked": "click"}}
CONFIG = Config(warehouse="w", logs=LOGS)
TODAY = date(2026, 3, 20)


def profile(rows, click_rate=0.1, seconds=20):
    clicks = round(rows * click_rate)
    return Profile(rows, clicks, 1_000, 300, clicks, clicks * math.log(seconds), {"user_id": rows})


def failures(today, earlier, config=CONFIG):
    published = {TODAY - timedelta(age): each for age, each in enumerate(earlier, 1)}
    return [check.advice for check in day_checks({TODAY: today}, published, config) if check.value > check.max]


@pytest.mark.parametrize(
    ("today", "cause"),
    [
        (profile(2_000), "has 2,000 rows"),
        (profile(50_000), "has 50,000 rows"),
        (profile(10_000, click_rate=0), "click rate of 0.00%"),
        (profile(10_000, click_rate=0.4), "click rate of 40.00%"),
        (replace(profile(10_000), top_clicks=30), "top slot's click rate of 3.00%"),
        (profile(10_000, seconds=20_000), "lasts 20,000.0 s"),
        (replace(profile(10_000), filled={"user_id": 0}), "`user_id` has a value on 0%"),
        (replace(profile(10_000), plays=0, log_watch_sum=0), "`watch_seconds` has a value on 0%"),
    ],
)
def test_a_broken_day_fails_one_check(today, cause):
    (advice,) = failures(today, [profile(10_000)] * 3)
    assert cause in advice


def test_a_forced_day_neither_spoils_the_baseline_nor_needs_forcing_again():
    usual, changed = profile(10_000), profile(10_000, click_rate=0.9, seconds=500)
    assert not failures(usual, [changed, usual, usual, usual])
    assert not failures(changed, [changed, usual, usual, usual])
    assert failures(changed, [usual, changed, usual, usual, usual, usual, usual, usual])
    assert failures(profile(500), [usual, profile(3), usual, usual])


def test_volume_needs_three_published_days_and_its_limit_can_be_set():
    assert not failures(profile(2_000), [profile(10_000)] * 2)
    lenient = Config(warehouse="w", logs=LOGS, checks={"max_volume_change": 10})
    assert not failures(profile(2_000), [profile(10_000)] * 3, lenient)


@given(st.integers(0, 10**6), st.sampled_from([3, 30, 300, 100_000]), st.sampled_from([0.005, 0.1, 0.9]))
def test_weekends_growth_and_sparse_days_pass(seed, size, click_rate):
    rng, days = np.random.default_rng(seed), []
    for day in range(20):
        is_weekend = day % 7 > 4
        rows = 1 + int(rng.poisson(size * 1.08**day * (0.5 if is_weekend else 1)))
        clicks = int(rng.binomial(rows, click_rate * (1.1 if is_weekend else 1)))
        today = Profile(rows, clicks, 0, 0, clicks, rng.normal(3 * clicks, 1.5 * clicks**0.5), {"user_id": rows})
        assert not failures(today, days)
        days.insert(0, today)


@pytest.mark.parametrize(
    ("exponent", "lists", "passes"), [(1, 200_000, True), (1.2, 1_000, True), (0.5, 200_000, False)]
)
def test_a_curve_far_from_the_last_fails_unless_chance_explains_it(exponent, lists, passes):
    def fitted(exponent, lists, seed):
        counts = shuffled_counts(np.arange(1, 11.0) ** -exponent, lists, seed)
        return CurveFitter(counts, CONFIG.position, CONFIG.mapped, lambda: None, None).fit()

    earlier = estimated_rows(fitted(1, 200_000, seed=0), FIT_DATE).assign(fit_id="earlier")
    (check,) = curve_change_check(fitted(exponent, lists, seed=1), earlier, CONFIG)
    assert (check.value <= check.max) == passes
