"""Real trainers on their exports. The tolerance of 5% is over three standard errors of the rarest kind's mean."""

import numpy as np
import pandas as pd
import pytest

from project import Project
from trueup.errors import UsageError
from trueup.serving import Bundle
from videos import COLUMNS, CURVE, KINDS, TRUE_SECONDS, export, four_kinds

LOG = four_kinds(requests=100_000)
# One request runs past the midnight between training and validation.
IS_PAST_MIDNIGHT = (LOG.request == 59_999) & (LOG.slot > 2)
ASKED = pd.DataFrame({"kind": KINDS.index})
LOGS = {"date_partition": "dt", "keep": ["kind"], "labels": ["liked"]}


def configured(project, logs=None, **settings):
    return project.configure(COLUMNS, LOGS | (logs or {}), position={"method": "given", "curve": CURVE}, **settings)


@pytest.fixture(scope="module")
def feed(spark, tmp_path_factory):
    log = LOG.copy()
    log.loc[IS_PAST_MIDNIGHT, "ts"] += pd.Timedelta(minutes=1)
    log.loc[log.request == 99_999, "video"] += 1_000
    return configured(Project(tmp_path_factory.mktemp("feed")).write_days(log))


@pytest.fixture(scope="module")
def soft(feed):
    return export(feed, "soft", "--trainer", "lightgbm")


def test_lightgbm_recovers_the_watch_time(soft):
    np.testing.assert_allclose(Bundle(soft.folder).watch_seconds(soft.lightgbm()(ASKED)), TRUE_SECONDS, rtol=0.05)


def test_the_split_is_by_time_cuts_no_request_and_offers_no_outcome(soft):
    train, validation, test = map(soft.part, ["train", "validation", "test"])
    assert (len(train), len(validation), len(test)) == (240_000, 80_000, 80_000)
    assert (train.request_id == "59999").sum() == 4
    assert validation.timestamp.max() < test.timestamp.min()
    assert list(train) == ["timestamp", "request_id", "user_id", "item_id", "kind", "label", "weight"]
    assert soft.spec["features"] == ["kind"]


def test_xgboost_recovers_it_from_sampled_negatives(feed):
    files = export(feed, "xgboost", "--trainer", "xgboost", "--negative-rate", "0.3")
    assert len(files.part()) < 0.6 * 240_000
    assert len(files.part("test")) == 80_000
    np.testing.assert_allclose(np.exp(files.xgboost()(ASKED)), TRUE_SECONDS, rtol=0.05)


def test_scikit_learn_recovers_it(feed):
    files = export(feed, "sklearn", "--trainer", "sklearn")
    np.testing.assert_allclose(np.exp(files.sklearn()(ASKED)), TRUE_SECONDS, rtol=0.05)


def test_spark_ml_recovers_it(feed, spark):
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import OneHotEncoder, StringIndexer

    files = export(feed, "spark", "--trainer", "spark-ml")
    encoders = StringIndexer(inputCol="kind", outputCol="code"), OneHotEncoder(inputCol="code", outputCol="features")
    pipeline = Pipeline(stages=[*encoders, LogisticRegression(**files.spec["parameters"])])
    rows = spark.read.parquet(str(files.folder / "train")).cache()
    scored = pipeline.fit(rows).transform(rows.dropDuplicates(["kind"])).orderBy("kind").collect()
    np.testing.assert_allclose([np.exp(row.rawPrediction[1]) for row in scored], TRUE_SECONDS, rtol=0.05)


def test_the_position_feature_takes_the_place_of_weights(feed):
    files = export(feed, "feature", "--trainer", "lightgbm", "--position", "feature", "--target", "clicks")
    assert set(files.part().label) == {0, 1}
    assert set(files.part().weight) == {1}
    bundle = Bundle(files.folder)
    chance = bundle.click_chance(files.lightgbm(300)(ASKED.assign(position_feature=bundle.position_feature)))
    np.testing.assert_allclose(chance, KINDS.click_chance, rtol=0.05)


@pytest.mark.parametrize("trainer", ["lightgbm", "xgboost"])
def test_a_ranker_puts_clickbait_last(feed, trainer):
    files = export(feed, "rank", "--trainer", f"{trainer}-rank")
    rows = files.part()
    assert rows.qid.is_monotonic_increasing
    assert (rows.groupby("qid").request_id.nunique() == 1).all()
    assert np.argsort(getattr(files, trainer)(rounds=20)(ASKED)).tolist() == np.argsort(TRUE_SECONDS).tolist()


def test_two_tower_frequencies_come_from_the_training_days_alone(feed):
    files = export(feed, "towers", "--trainer", "two-tower", "--target", "duration")
    bundle, test = Bundle(files.folder), files.part("test")
    clicks = LOG[LOG.click & (LOG.ts < "2026-03-04") & ~IS_PAST_MIDNIGHT]
    known = test[test.item_id.astype(int) < 1_000]
    np.testing.assert_allclose(
        known.item_probability, known.item_id.astype(int).map(clicks.video.value_counts(True)), rtol=1e-3
    )
    np.testing.assert_allclose(bundle.log_q(test.item_id), test.log_q)
    np.testing.assert_allclose(np.exp(bundle.log_q(["unseen"])), 0.5 / len(clicks), rtol=1e-3)
    assert files.part().candidate_sampling_probability.max() == 1

    logged = test.astype({"request_id": int, "item_id": int}).merge(
        LOG, left_on=["request_id", "item_id"], right_on=["request", "video"]
    )
    assert (bundle.duration_bucket(logged.length) == logged.duration_bucket).all()
    quantile = logged.weight * np.array(CURVE)[logged.slot - 1]
    is_inside = quantile.between(0.02, 0.98)
    with pytest.raises(UsageError, match="click_chance"):
        bundle.seconds_from_label(quantile, logged.duration_seconds)
    seconds = bundle.seconds_from_label(quantile * 0.2, logged.duration_seconds, click_chance=0.2)
    assert len(set(bundle.log_q([7, "7", 7.0, b"7", np.int64(7)]))) == 1
    np.testing.assert_allclose(seconds[is_inside], logged.watched[is_inside], rtol=0.05)


def test_evaluate_says_which_corrections_help(feed):
    details = feed.run("evaluate", "--judge", "liked").job("evaluate")["details"]
    found = {each["bias"]: each for each in details["comparisons"]}
    assert found["clickbait"]["judge"] == "`liked` on shuffled lists"
    assert (found["clickbait"]["verdict"], found["popularity"]["verdict"]) == ("helps", "helps")
    assert found["clickbait"]["before"][2] < 1 < found["clickbait"]["after"][1]
    assert found["duration"]["verdict"].startswith("does not help")


@pytest.mark.parametrize(
    ("arguments", "logs", "code", "cause"),
    [
        (["--trainer", "two-tower", "--position", "feature"], {}, 2, "no position"),
        (["--trainer", "xgboost-rank", "--negative-rate", "0.5"], {}, 2, "sampled negatives"),
        (["--trainer", "torch", "--out", "logs"], {}, 2, "no export wrote"),
        (["--trainer", "torch", "--test-days", "4"], {}, 3, "needs 6 days"),
        (["--trainer", "torch"], {"keep": ["kind", "watched"]}, 3, "`watched` gives `watch_seconds`"),
        (["--trainer", "torch"], {"columns": COLUMNS | {"request_id": "request % 20"}}, 3, "used again"),
    ],
)
def test_a_wrong_export_is_refused(project, monkeypatch, arguments, logs, code, cause):
    monkeypatch.chdir(configured(project.write_days(four_kinds(requests=100)), logs).folder)
    outcome = project.attempt("export", "--out", "files", *arguments)
    assert (outcome.code, cause in outcome.error) == (code, True), outcome.error
    assert not (project.folder / "files").exists()
