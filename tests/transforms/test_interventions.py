"""Spark's counts and the statistics together, on simulated logs with each trap."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from curves import fit_curves
from trueup.errors import Refusal
from trueup.simulate.rankers import SCENARIOS, Scenario, simulate

SMALL = {"rows": 250_000, "slots": 5, "queries": 200}


def small(name, **changes):
    scenario = SCENARIOS[name]
    return replace(scenario, **{**SMALL, "queries": min(scenario.queries, 200), **changes})


def assert_near_truth(rows, truth):
    errors = (np.log(rows.upper / rows.propensity) / 1.96)[1:]
    assert (np.abs(np.log(rows.propensity / truth))[1:] < 3.5 * errors).all()
    assert errors.max() < 0.15


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("side by side, drifting", "concurrent"),
        ("side by side, re-sorting on clicks", "concurrent"),
        ("personalised feed, 10% shuffled", "randomized"),
        ("three switches, two at midday", "rollout"),
    ],
)
def test_the_curve_is_found(spark, name, evidence):
    scenario = small(name)
    rows, _ = fit_curves(spark, simulate(scenario, seed=1))
    assert set(rows.evidence) == {evidence}
    assert_near_truth(rows, scenario.truth)


@pytest.mark.parametrize(("name", "days"), [("B replaces A", "all"), ("B replaces A, drifting", "next to a switch")])
def test_drift_narrows_a_rollout_to_the_switch(spark, name, days):
    scenario = small(name, rows=500_000)
    rows, diagnostics = fit_curves(spark, simulate(scenario, seed=1))
    assert diagnostics["all"]["drift"]["days_used"] == days
    assert_near_truth(rows, scenario.truth)


def test_segments_with_versions_of_their_own_each_have_a_rollout(spark):
    log = simulate(small("B replaces A", days=4), seed=1)
    log["segment"] = np.array(["app", "tv", "web"])[log.request_id % 3]
    rows, _ = fit_curves(spark, log.assign(ranker_version=log.segment + log.ranker_version.astype(str)))
    assert rows.groupby("segment").evidence.unique().tolist() == [["rollout"]] * 3


def test_swaps_are_compared_within_lists_of_one_length(spark):
    scenario = small("personalised search, 20% swapped", swapped_share=0.5)
    long = simulate(scenario, seed=1)
    # Short lists that nobody clicks would lower the top two slots' rates.
    short = simulate(replace(scenario, slots=2), seed=2).assign(
        clicked=False, request_id=lambda log: -1 - log.request_id
    )
    rows, _ = fit_curves(spark, pd.concat([long, short]), swaps=True)
    assert set(rows.evidence) == {"randomized"}
    assert_near_truth(rows, scenario.truth)


def test_a_flag_on_swapped_lists_is_not_taken_for_a_shuffle(spark):
    scenario = small("personalised search, 20% swapped", swapped_share=0.5)
    rows, _ = fit_curves(spark, simulate(scenario, seed=1).assign(randomized=True), swaps=True)
    assert_near_truth(rows, scenario.truth)


def test_a_list_of_300(spark):
    scenario = Scenario(rows=900_000, days=1, slots=300, queries=5, shuffled_share=1, curve=lambda k: k**-0.5)
    rows, _ = fit_curves(spark, simulate(scenario, seed=1))
    assert np.abs(rows.propensity / scenario.truth - 1).median() < 0.1


def cut_at_last_click(log):
    last_click = log.position.where(log.clicked).groupby(log.request_id).transform("max")
    return log[~(log.position > last_click) | (log.request_id % 2 == 0)]


TINY = {"rows": 70_000, "days": 7}
ONE_RANKER = {"shares": lambda _: np.ones(1)}
MANY_RANKERS = {"shares": lambda _: np.full(20, 0.05)}
ONE_A_DAY = {"shares": lambda elapsed: np.eye(7)[(elapsed * 7).astype(int)]}


@pytest.mark.parametrize(
    ("scenario", "change", "cause"),
    [
        (small("side by side, re-sorting on clicks", **TINY, **ONE_RANKER), None, "one fixed ranker"),
        (small("side by side", **TINY, **MANY_RANKERS, personal_taste=1.0), None, "may be personalisation"),
        (small("side by side", **TINY, **ONE_A_DAY), None, "changes every day or two"),
        (small("B replaces A", **TINY | {"days": 8}, learns_from_clicks=True), None, "changing its own order"),
        (small("side by side", **TINY), cut_at_last_click, "only down to the last click"),
    ],
    ids=["self-sorting", "personalised", "retrained", "self-sorting rollout", "half the lists cut"],
)
def test_a_log_that_would_mislead_is_refused(spark, scenario, change, cause):
    log = simulate(scenario, seed=1)
    with pytest.raises(Refusal, match=cause):
        fit_curves(spark, change(log) if change else log)


def slow_published(log, method):
    cells = log.groupby(["context", "item_id", "position"]).clicked.agg(["size", "mean"]).reset_index()
    pairs = cells.merge(cells, on=["context", "item_id"]).query("position_x != position_y")
    pairs["weight"] = pairs.size_x * pairs.size_y / (pairs.size_x + pairs.size_y)
    pairs["clicks"] = pairs.weight * pairs.mean_x
    sums = pairs.groupby(["position_x", "position_y"])
    clicks, weight = (sums[name].sum().unstack().fillna(0).to_numpy() for name in ("clicks", "weight"))
    if method == "pivot":
        return [1, *(clicks[k, 0] / clicks[0, k] for k in range(1, 5))]
    if method == "adjacent_chain":
        return np.cumprod([1, *(clicks[k, k - 1] / clicks[k - 1, k] for k in range(1, 5))])

    def loss(values):
        relevance = values[4:].reshape(5, 5)
        chance = np.r_[1, values[:4]][:, None] * (relevance + relevance.T) / 2
        return -(clicks * np.log(chance) + (weight - clicks) * np.log(1 - chance)).sum()

    return [1, *minimize(loss, np.full(29, 0.3), bounds=[(0.01, 0.99)] * 29, options={"ftol": 1e-14}).x[:4]]


@pytest.mark.parametrize("method", ["pivot", "adjacent_chain", "all_pairs"])
def test_the_published_estimators_match_their_definitions(spark, method):
    log = simulate(small("side by side", rows=200_000, queries=2_000), seed=1)
    rows, _ = fit_curves(spark, log, method)
    assert set(rows.evidence) == {method}
    np.testing.assert_allclose(rows.propensity, slow_published(log, method), rtol=1e-3)
