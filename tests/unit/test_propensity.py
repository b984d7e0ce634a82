from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from position_counts import FIT_DATE, fit, shuffled_counts
from trueup.errors import Refusal

TRUTH = 1 / np.arange(1, 11)
FIXED = shuffled_counts(TRUTH, 100_000, groups=[])


def covers(rows, truth):
    return ((rows.lower <= truth * (1 + 1e-9)) & (truth <= rows.upper * (1 + 1e-9))).to_numpy()[1:]


def within_errors(rows, truth, errors=4.5):
    margin = np.log(rows.upper / rows.propensity) / 1.96 * errors
    return (np.abs(np.log(rows.propensity / truth)) <= margin + 1e-9).all()


def test_intervals_cover_the_truth_95_times_in_100():
    coverage = np.mean([covers(fit(shuffled_counts(TRUTH, 20_000, seed)), TRUTH) for seed in range(150)])
    assert 0.92 < coverage < 0.98


@settings(max_examples=20)
@given(st.lists(st.floats(0.05, 2), min_size=1, max_size=15))
def test_any_curve_is_recovered_and_none_is_forced_to_fall(below_top):
    truth = np.array([1, *below_top])
    counts = shuffled_counts(truth, 1_000_000)
    rows = fit(counts)
    assert within_errors(rows, truth)
    assert (rows.upper / rows.propensity).max() < 1.04
    assert rows.clicks.tolist() == counts.amount[counts.measure == "clicks"].tolist()


@pytest.mark.parametrize(("slots", "lists"), [(300, 5_000), (300, 500_000), (1_000, 50_000), (66, 50_000)])
def test_long_lists(slots, lists):
    truth = np.arange(1, slots + 1) ** -0.8
    rows = fit(shuffled_counts(truth, lists))
    assert within_errors(rows, truth)
    assert np.abs(rows.propensity / truth - 1).median() < 0.2
    assert (rows.evidence.iloc[0], rows.evidence.iloc[-1]) == ("randomized", "interpolated")


def test_a_pinned_slot_is_interpolated_with_a_wider_interval():
    rows = fit(shuffled_counts(TRUTH, 200_000, groups=[[1, 2, 3, 4, 6, 7, 8, 9, 10]])).set_index("position")
    assert rows.index[rows.evidence == "interpolated"].tolist() == [5]
    assert (rows.propensity[5], rows.clicks[5]) == (pytest.approx(0.2, rel=0.05), 0)
    assert (rows.upper / rows.lower).idxmax() == 5


def test_the_top_is_the_first_slot_that_is_logged():
    counts = shuffled_counts(TRUTH, 200_000, groups=[range(2, 11)])
    rows = fit(counts[counts.position > 1])
    assert (rows.position[0], rows.propensity[0]) == (2, 1)
    assert within_errors(rows, TRUTH[1:] / TRUTH[1])


def test_a_slot_that_is_never_clicked_gets_no_huge_weight():
    rows = fit(shuffled_counts(np.where(TRUTH == 1 / 7, 0, TRUTH), 200_000))
    assert (rows.evidence[6], rows.propensity[6]) == ("interpolated", pytest.approx(1 / 7, rel=0.1))


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        (FIXED, "as with one fixed ranker"),
        (shuffled_counts(TRUTH, 100_000, groups=[range(1, 6), range(6, 11)]), "1-5 and positions 6-10 never exchange"),
        (shuffled_counts(TRUTH, 100_000, groups=[[1, 2, 3]]), "positions 4-10 exchange too few"),
        (shuffled_counts(TRUTH, 100_000, measure="within_version"), "may be personalisation"),
        (shuffled_counts(TRUTH, 64), "too few"),
    ],
    ids=["fixed", "two groups", "top only", "personalised", "thin"],
)
def test_refusals_name_the_cause_and_the_way_out(counts, cause):
    with pytest.raises(Refusal, match=f"(?s){cause}.*To go on"):
        fit(counts)


def test_harvest_is_the_users_word_that_the_order_is_not_personal():
    rows = fit(shuffled_counts(TRUTH, 100_000, measure="within_version"), method="harvest")
    assert set(rows.evidence) == {"concurrent"}


@pytest.mark.parametrize(
    ("shuffled_lists", "harvested_truth", "evidence"),
    [(200_000, TRUTH, "randomized"), (5_000, TRUTH, "concurrent"), (5_000, TRUTH**1.4, "randomized")],
)
def test_less_trusted_evidence_wins_only_where_needed_and_not_contradicted(shuffled_lists, harvested_truth, evidence):
    harvested = shuffled_counts(harvested_truth, 2_000_000, seed=1, measure="across_versions")
    assert set(fit(shuffled_counts(TRUTH, shuffled_lists), harvested).evidence) == {evidence}


def test_a_thin_segment_borrows_and_a_large_one_may_not():
    large = shuffled_counts(TRUTH, 300_000, segment="app")
    rows = fit(large, shuffled_counts(TRUTH[:5], 128, segment="tv"))
    app, tv = rows[rows.segment == "app"], rows[rows.segment == "tv"]
    assert (set(app.evidence), set(tv.evidence), len(tv)) == ({"randomized"}, {"pooled"}, 5)
    assert (tv.upper / tv.lower).iloc[-1] > (app.upper / app.lower).max()
    with pytest.raises(Refusal, match="in segment `web`"):
        fit(large, FIXED.assign(segment="web"))


def earlier_fit(days_ago, lists, truth=TRUTH, segment="all"):
    rows = fit(shuffled_counts(truth, lists, seed=days_ago, segment=segment))
    return rows.assign(measured_on=FIT_DATE - timedelta(days_ago), fit_id=str(days_ago))


def test_the_last_sound_curve_is_carried_and_not_the_last_noisy_one():
    fits = [earlier_fit(9, 120_000), earlier_fit(5, 100_000), earlier_fit(1, 3_000)]
    rows = fit(FIXED, earlier=pd.concat(fits))
    assert (set(rows.evidence), set(rows.measured_on)) == ({"carried"}, {date(2026, 3, 23)})
    columns = ["propensity", "lower", "upper", "clicks"]
    pd.testing.assert_frame_equal(rows[columns], fits[1][columns])


def test_a_carried_curve_stretches_to_a_few_new_positions_only():
    assert fit(FIXED, earlier=earlier_fit(1, 100_000, TRUTH[:8])).evidence.tolist()[7:9] == ["carried", "interpolated"]
    with pytest.raises(Refusal, match="Earlier fits"):
        fit(FIXED, earlier=earlier_fit(1, 100_000, TRUTH[:3]))


def test_a_new_thin_segment_does_not_stop_a_carried_run():
    new = shuffled_counts(TRUTH, 64, groups=[], segment="tv")
    rows = fit(FIXED.assign(segment="app"), new, earlier=earlier_fit(1, 100_000, segment="app"))
    assert rows.groupby("segment").evidence.unique().tolist() == [["carried"], ["pooled"]]
