"""Interests, calibration and the report, on one warehouse."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reference
from greedy import greedy
from project import Project
from trueup.serving import Calibrator, rerank

HOSTILE = "</script><img src=x onerror=document.title='owned'>"
LOG = reference.SHARED_LOG.replace({"device": {"app": HOSTILE}})
GENRES = {f"i{n}": [["rock"], ["jazz", "pop's"], ["pop's"], [], ["фолк", "rock", "jazz"]][n % 5] for n in range(60)}


def write_scores(project, scale=1.0, **columns):
    """Users 50 to 599 have no history. A label is a click in a slot that was seen as the logs' are."""
    rng, size = np.random.default_rng(1), 600 * 60
    scores = pd.DataFrame({"user": [f"u{n // 60}" for n in range(size)], "item": [*GENRES] * 600})
    logit, slot = rng.normal(-1, 1, size), rng.integers(1, 5, size)
    click = pd.Series(rng.random(size) < expit(logit) / slot**0.7, dtype="boolean").where(rng.random(size) < 0.8)
    scores = scores.assign(score=(2 * logit + 1) * scale, click=click, slot=slot)
    pd.concat([scores, scores.head(30)]).to_parquet(project.folder / "scores.parquet")
    mapped = {"user_id": "user", "item_id": "item", "score": "score", "label": "click", "position": "slot"} | columns
    return scores, {"path": "scores.parquet", "columns": {name: text for name, text in mapped.items() if text}}


def configured(project, scores, **settings):
    items = {"path": "items.csv", "columns": {"item_id": "item", "genres": "split(tags, '[|]')"}}
    return project.configure(reference.COLUMNS, {"date_partition": "dt"}, items=items, scores=scores, **settings)


@pytest.fixture(scope="module")
def calibrated(spark, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("calibrated")).write_days(LOG)
    pd.DataFrame({"item": [*GENRES], "tags": map("|".join, GENRES.values())}).to_csv(project.folder / "items.csv")
    project.scores, source = write_scores(project)
    project.built = configured(project, source).run()
    project.outcome = project.run("calibrate")
    return project


@pytest.fixture
def again(calibrated, tmp_path):
    return Project(shutil.copytree(calibrated.folder, tmp_path / "again"))


def lists_of(project):
    return project.table("recommendations").sort_values("rank").groupby("user_id").item_id.agg(list).to_dict()


def test_interests_are_shares_of_the_corrected_gain(calibrated):
    rows = calibrated.table("training_set").query("gain > 0")
    rows = rows.assign(genre=rows.item_id.map(GENRES))
    gains = rows.assign(gain=rows.gain / rows.genre.str.len()).explode("genre").groupby(["user_id", "genre"]).gain.sum()
    found = calibrated.table("user_interests").set_index(["user_id", "genre"]).share.sort_index()
    pd.testing.assert_series_equal(found, gains / gains.groupby("user_id").transform("sum"), check_names=False)


def test_the_sigmoid_is_corrected_for_position(calibrated):
    fit = calibrated.table("calibrators").iloc[0]
    # The tolerance is the curve's error on this small log.
    np.testing.assert_allclose(expit(fit.slope * np.array([-3, -1, 1]) + fit.intercept), expit([-2, -1, 0]), rtol=0.12)
    assert fit.error_after < fit.error_before / 3


def test_the_lists_are_the_greedy_loops_and_servings(calibrated):
    calibrator, found = Calibrator(calibrated.table("calibrators").to_dict("records")), lists_of(calibrated)
    interests = calibrated.table("user_interests")
    assert len(found) == 600
    for user in (f"u{n}" for n in range(55)):
        own = calibrated.scores[calibrated.scores.user == user]
        mix = interests[interests.user_id == user].set_index("genre").share.to_dict()
        arguments = calibrator.probability(own.score), [*GENRES.values()], mix, 10, 0.5
        assert found[user] == own.item.iloc[greedy(*arguments)].tolist()
        assert found[user] == own.item.iloc[rerank(*arguments, are_probabilities=True)].tolist()
    details = calibrated.outcome.job("calibrate")["details"]
    assert details["after"]["divergence"] < details["before"]["divergence"] / 2


def test_the_scale_of_the_scores_changes_no_list(calibrated, again):
    write_scores(again, scale=1e-6)
    again.run("calibrate")
    assert lists_of(again) == lists_of(calibrated)


def test_each_genre_can_have_a_sigmoid_and_unlabelled_scores_have_none(again):
    configured(again, write_scores(again)[1], calibration={"per_genre": True, "lambda": 0.9}).run("calibrate")
    genres = again.table("calibrators").genre
    assert genres.isna().any()
    assert set(genres.dropna()) == {"rock", "jazz", "pop's", "фолк"}
    scores, source = write_scores(again, label=None, candidate="click is null")
    configured(again, source).run("calibrate")
    listed = again.table("recommendations").merge(scores, left_on=["user_id", "item_id"], right_on=["user", "item"])
    assert listed.click.isna().all()
    assert again.table("calibrators").empty
    assert again.table("recommendations").probability.isna().all()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"score": "-score"}, "higher scores"),
        ({"position": "slot - 1"}, "start at 0"),
        ({"item_id": "concat('v', item)"}, "match the catalogue"),
        ({"score": "item"}, "not a number"),
    ],
)
def test_wrong_scores_are_refused_and_the_lists_stay(calibrated, again, columns, cause):
    outcome = configured(again, write_scores(again, **columns)[1]).attempt("calibrate")
    assert (outcome.code, cause in outcome.error) == (3, True), outcome.error
    assert again.version("recommendations") == calibrated.version("recommendations")


def test_stale_interests_are_not_used_and_the_report_overwrites_no_other_file(again):
    outcome = configured(again, write_scores(again)[1], calibration={"history_days": 1}).attempt("calibrate")
    assert (outcome.code, "trueup interests" in outcome.error) == (2, True)
    assert again.attempt("report", "--out", str(again.folder / "items.csv")).code == 2
    assert (again.folder / "items.csv").read_text().startswith(",item")


def test_a_browser_draws_the_report_and_shows_users_text_as_text(calibrated, tmp_path):
    assert calibrated.built.summary["report"] == str(calibrated.warehouse / "trueup-report.html")
    page = calibrated.run("report", "--out", str(tmp_path / "report.html")).summary["report"]
    assert "<img src=x" not in (tmp_path / "report.html").read_text()
    if not (browser := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}"]
    drawn = subprocess.run(
        [browser, *options, "--dump-dom", f"file://{page}"], capture_output=True, text=True, timeout=120
    ).stdout
    assert len(re.findall(r'class="chart js-plotly-plot"', drawn)) == 8
    assert "<title>trueup: 2026-03-01 to 2026-03-03</title>" in drawn
    assert re.search(r'class="legendtext"[^\n]*?>&lt;/script&gt;&lt;img', drawn)
    assert f"{len(LOG):,}" in drawn
