"""The worked examples of the docs, on samples of their public logs."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from project import ROOT, public_data
from trueup.cli import main


def example(project, name):
    text = re.search(rf"### {name}\n.*?```yaml\n(.*?)```", (ROOT / "docs" / "layouts.md").read_text(), re.S)[1]
    project.config.write_text(text.replace(f"path: {name.lower()}", f"path: {public_data(name.lower())}"))
    return project


def initialised(project, logs):
    assert main(["init", public_data(logs), "--out", str(project.config)]) == 0
    return project


def test_init_alone_gives_kuairand_labels_that_are_free_of_duration(project):
    initialised(project, "kuairand/log").run()
    rows = project.table("training_set")
    assert len(rows) == 222_444
    off_centre = (rows.groupby("duration_bucket").watch_quantile.mean() - 0.5).abs().max()
    correlation = rows.watch_quantile.corr(rows.duration_seconds, method="spearman")
    print(off_centre, correlation)
    assert off_centre < 0.005
    assert abs(correlation) < 0.02
    log = pd.read_parquet(public_data("kuairand/log")).drop_duplicates(["user_id", "video_id", "time_ms"])
    shares = log.video_id.astype(str).value_counts() / len(log)
    assert (rows.item_probability == rows.item_id.map(shares)).all()


def test_yandex_matches_the_full_conditional_likelihood(project):
    example(project, "Yandex").run("propensity")
    curve = project.table("propensities").sort_values("position").propensity
    np.testing.assert_allclose(curve, [1, 0.71, 0.57, 0.46, 0.36, 0.32, 0.29, 0.24, 0.24, 0.23], rtol=0.1)


def test_expedias_few_shuffled_clicks_give_wide_intervals_and_no_wild_weight(project):
    initialised(project, "expedia/log").run("propensity")
    curve = project.table("propensities").sort_values("position")
    assert (curve.upper / curve.lower)[1:].min() > 2
    assert curve.clicks[curve.evidence == "randomized"].min() >= 15
    assert curve.propensity.between(0.02, 1).all()


def test_minds_shuffled_lists_show_no_position_effect(project):
    example(project, "MIND").run("propensity")
    rows, top = project.table("impressions"), project.table("propensities").query("position <= 10")
    assert (len(rows), rows.clicked.sum()) == (189_359, 7_542)
    assert ((top.lower <= 1) & (top.upper >= 1)).tolist() == [True] * 10


def test_ubis_clicks_attach_or_are_counted(project):
    counts = example(project, "UBI").run("ingest").job("ingest")["details"]["outcomes"]["outcomes.0"]
    lines = map(json.loads, Path(public_data("ubi/ubi_queries_events.ndjson")).read_text().splitlines())
    events = pd.json_normalize([line for line in lines if line.get("action_name") in ("impression", "click")])
    events["time"], key = pd.to_datetime(events.timestamp), ["query_id", "event_attributes.object.object_id"]
    pairs = events.query("action_name == 'click'").merge(events.query("action_name == 'impression'"), on=key)
    pairs = pairs[(pairs.time_x - pairs.time_y).abs() <= pd.Timedelta(minutes=30)]
    rows = project.table("impressions")
    assert (len(rows), rows.clicked.sum()) == (1_999, len(pairs.drop_duplicates(key)))
    assert (counts["matched"], counts["read"]) == (len(pairs), 287)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["KuaiRand", "Expedia", "Yandex", "MIND", "UBI", "MovieLens"])
def test_every_example_builds_its_training_set(project, name):
    outcome = example(project, name).run()
    assert outcome.job("training-set")["rows_written"] == outcome.job("ingest")["rows_kept"] > 0


@pytest.mark.slow
def test_expedias_odd_files_read_together(project):
    config = example(project, "Expedia").config
    config.write_text(config.read_text().replace("expedia/log", "expedia/odd"))
    counts = project.run("ingest").job("ingest")
    log = pd.concat(map(pd.read_csv, Path(public_data("expedia/odd")).iterdir()))
    assert (counts["rows_read"], counts["quarantined"]) == (len(log), 0)
    assert counts["rows_kept"] == len(log.drop_duplicates(["srch_id", "prop_id", "position"]))
