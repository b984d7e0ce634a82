import numpy as np
import pandas as pd

from project import public_data


def test_kuairand_labels_are_free_of_duration(project):
    columns = {
        "timestamp": "time_ms",
        "user_id": "user_id",
        "item_id": "video_id",
        "watch_seconds": "play_time_ms / 1000",
        "duration_seconds": "duration_ms / 1000",
    }
    project.configure(columns, {"path": public_data("kuairand/log")}).run()
    rows = project.table("training_set")
    assert len(rows) == 222_444
    assert (rows.groupby("duration_bucket").watch_quantile.mean() - 0.5).abs().max() < 0.005
    assert abs(rows.watch_quantile.corr(rows.duration_seconds, method="spearman")) < 0.02
    log = pd.read_parquet(public_data("kuairand/log")).drop_duplicates(["user_id", "video_id", "time_ms"])
    shares = log.video_id.astype(str).value_counts() / len(log)
    assert (rows.item_probability == rows.item_id.map(shares)).all()


def test_yandex_matches_the_full_conditional_likelihood(project):
    columns = {
        "timestamp": "date'2026-01-01'",
        "request_id": "request_id",
        "context": "query_id",
        "item_id": "item_id",
        "position": "position",
        "clicked": "click",
    }
    project.configure(columns, {"path": public_data("yandex")}, position={"method": "harvest"}).run("propensity")
    curve = project.table("propensities").sort_values("position").propensity
    np.testing.assert_allclose(curve, [1, 0.71, 0.57, 0.46, 0.36, 0.32, 0.29, 0.24, 0.24, 0.23], rtol=0.1)


def test_expedias_few_shuffled_clicks_give_wide_intervals_and_no_wild_weight(project):
    columns = {
        "timestamp": "date'2013-06-30'",
        "request_id": "srch_id",
        "item_id": "prop_id",
        "position": "position",
        "clicked": "click_bool",
        "randomized": "random_bool",
    }
    project.configure(columns, {"path": public_data("expedia/log")}).run("propensity")
    curve = project.table("propensities").sort_values("position")
    assert (curve.upper / curve.lower)[1:].min() > 2
    assert curve.clicks[curve.evidence == "randomized"].min() >= 15
    assert curve.propensity.between(0.02, 1).all()
