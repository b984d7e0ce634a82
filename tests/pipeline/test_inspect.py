import subprocess
import sys

import reference
from trueup.cli.summary import inspection_text


def test_it_finds_the_evidence_and_writes_nothing(spark, tmp_path, finished):
    project = reference.shared_project(tmp_path)
    found = project.run("inspect").summary
    curve = finished.table("propensities").query("segment == 'app'").sort_values("position").propensity
    assert found["corrections"]["position"]["curves"]["app"]["propensity"] == curve.round(4).tolist()
    assert (found["quarantined"], found["problems"], project.warehouse.exists()) == (40, [], False)
    assert "concurrent: standard error" in inspection_text(found)


def test_it_names_what_would_stop_a_run(spark, tmp_path):
    log = reference.SHARED_LOG.query("ranker == 'v0'")
    found = reference.shared_project(tmp_path, log.assign(watched=log.watched * 1000)).run("inspect").summary
    assert "one fixed ranker" in found["corrections"]["position"]["reason"]
    assert "Divide milliseconds by 1000" in found["problems"][0]


def test_init_shows_no_warning_of_a_library(project):
    project.write_days(reference.random_log(seed=1, requests=20, days=1))
    command = [sys.executable, "-m", "trueup", "init", "logs", "--out", "guessed.yaml"]
    ended = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=True)
    assert "Warning" not in ended.stderr
