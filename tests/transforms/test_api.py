"""The public transforms, in a session with Spark's own defaults."""

import numpy as np
import pytest

import reference
from trueup import transforms
from trueup.errors import Refusal, UsageError

LOG = reference.SHARED_LOG


@pytest.fixture(scope="module")
def logs(spark):
    theirs = spark.newSession()
    theirs.conf.set("spark.sql.ansi.enabled", "true")
    theirs.conf.set("spark.sql.session.timeZone", "UTC")
    theirs.conf.set("spark.sql.execution.arrow.pyspark.enabled", "true")
    return theirs.createDataFrame(LOG.assign(rank=LOG["rank"].astype(str).where(LOG.watched >= 0, "top")))


def test_the_corrections_agree_with_the_slow_version(logs):
    prepared = transforms.prepare(logs, reference.COLUMNS)
    rows = prepared.impressions.cache()
    corrected = transforms.with_propensities(rows, transforms.fit_propensities(rows))
    corrected = transforms.with_duration_labels(corrected, transforms.fit_duration_buckets(rows, buckets=4))
    corrected = transforms.with_frequencies(corrected, transforms.fit_item_frequencies(rows))
    key = ["request_id", "position"]
    found = transforms.with_watch_weights(corrected).toArrow().to_pandas().sort_values(key)
    truth = reference.training_set(LOG, buckets=4).sort_values(key)
    for name in ("soft_label", "sample_weight", "watch_quantile", "log_q"):
        np.testing.assert_allclose(found[name], truth[name], rtol=1e-4)
    assert prepared.rejected.count() == 40
    rows.unpersist()


def test_misuse_is_named(logs):
    with pytest.raises(UsageError, match="`prepare`"):
        transforms.fit_item_frequencies(logs)
    rows = transforms.prepare(logs, {"timestamp": "ts", "item_id": "item", "clicked": "click"}).impressions
    with pytest.raises(Refusal, match="No impression has `position`"):
        transforms.fit_propensities(rows)
