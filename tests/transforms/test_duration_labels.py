import json

import numpy as np
import pandas as pd
import pytest

from trueup import transforms
from trueup.config import Duration
from trueup.handoff.bundle import describe_durations
from trueup.serving import Bundle
from trueup.transforms.duration import buckets_of


@pytest.fixture(scope="module")
def plays(spark):
    """Viewers with no interest leave after a tenth of the video, and the others after seven tenths."""
    rng, size = np.random.default_rng(0), 20_000
    length, is_interested = rng.choice([20.0, 40.0, 80.0], size), rng.random(size) < 0.3
    watched = length * rng.normal(np.where(is_interested, 0.7, 0.1), 0.03).clip(0)
    log = pd.DataFrame({"item": np.arange(size), "length": length * (np.arange(size) > 99), "watched": watched})
    columns = {
        "timestamp": "date'2026-03-01'",
        "item_id": "item",
        "watch_seconds": "watched",
        "duration_seconds": "length",
    }
    rows = transforms.prepare(spark.createDataFrame(log), columns).impressions.cache()
    return rows, transforms.fit_duration_buckets(rows)


@pytest.mark.parametrize("label", ["d2q", "d2co", "completion"])
def test_serving_turns_sparks_label_back_into_seconds(plays, tmp_path, label):
    rows = transforms.with_duration_labels(*plays, label=label).toPandas()
    fit = {"format_version": 1, "duration": describe_durations(buckets_of(plays[1]), Duration(label=label), False)}
    (tmp_path / "fit.json").write_text(json.dumps(fit))
    bundle = Bundle(tmp_path)
    assert (bundle.duration_bucket(rows.duration_seconds) == rows.duration_bucket).all()
    assert rows.duration_label.isna().sum() == 100 * (label == "completion")
    inside = rows[rows.duration_label.between(0.001, 0.999)]
    assert len(inside) > 8_000
    seconds = bundle.seconds_from_label(inside.duration_label, inside.duration_seconds)
    np.testing.assert_allclose(seconds, inside.watch_seconds, rtol=0.003, atol=0.003)


def test_d2co_finds_the_two_kinds_of_viewer_at_every_length(plays):
    rows = transforms.with_duration_labels(*plays, label="d2co").toPandas().dropna(subset="duration_seconds")
    truth = ((rows.watch_seconds / rows.duration_seconds - 0.1) / 0.6).clip(0, 1)
    np.testing.assert_allclose(rows.duration_label, truth, atol=0.02)
