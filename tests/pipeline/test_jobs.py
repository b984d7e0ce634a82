import json
import shutil
import subprocess

import pandas as pd
import pytest

import reference
from project import ROOT, Project, in_order
from trueup.graph import JOBS

LOG = reference.random_log(seed=3)
LAST_DAY = ["--from", "2026-03-03", "--to", "2026-03-03"]


def configured(folder, log=LOG):
    return Project(folder).write_days(log).configure(reference.COLUMNS, {"date_partition": "dt"})


@pytest.fixture(scope="module")
def finished(spark, tmp_path_factory):
    project = configured(tmp_path_factory.mktemp("finished"))
    project.run()
    return project


@pytest.fixture
def copy(finished, tmp_path):
    return Project(shutil.copytree(finished.folder, tmp_path / "copy"))


def assert_same_rows(left, right, table="training_set"):
    pd.testing.assert_frame_equal(in_order(left.table(table)), in_order(right.table(table)), check_exact=True)


def test_jobs_alone_give_the_rows_of_one_run_whatever_the_row_order(finished, tmp_path):
    project = configured(tmp_path, LOG[::-1])
    project.run("ingest")
    too_early = project.attempt("training-set")
    assert too_early.code == 2
    assert "Run `trueup propensity" in too_early.error
    for job in list(JOBS)[1:]:
        project.run(job)
    assert_same_rows(project, finished)


def test_a_daily_run_counts_only_its_own_day_and_agrees_with_a_backfill(finished, tmp_path):
    project = configured(tmp_path)
    project.run("run", "--to", "2026-03-02")
    outcome = project.run("run", *LAST_DAY)
    assert outcome.job("ingest")["rows_read"] == (LOG.ts.dt.day == 3).sum()
    assert [outcome.job(job)["details"]["days_counted"] for job in ("propensity", "duration", "frequency")] == [1, 1, 1]
    daily, whole = (each.table("training_set").query("event_date.dt.day == 3") for each in (project, finished))
    assert len(daily) == outcome.job("ingest")["rows_kept"]
    pd.testing.assert_frame_equal(in_order(daily), in_order(whole), check_exact=True)
    assert project.table("propensities").fit_date.nunique() == 2


def test_a_rerun_replaces_its_own_rows(finished, copy):
    copy.run()
    for table in [job.table for job in JOBS.values()]:
        assert_same_rows(copy, finished, table)
    assert len(copy.table("quarantine")) == 40


def test_a_changed_day_is_counted_again_under_a_new_fit(copy):
    changed = LOG[(LOG.ts.dt.day != 3) | (LOG.user != "u1")]
    outcome = copy.write_days(changed).run("run", *LAST_DAY)
    frequencies = copy.table("item_frequencies")
    assert frequencies.fit_id.nunique() == 2
    newest = frequencies[frequencies.fit_id == outcome.summary["fit_id"]]
    assert newest.impressions.sum() == len(reference.impressions(changed))


def test_a_failed_check_leaves_the_tables_and_is_recorded(finished, copy):
    outcome = copy.write_days(LOG.assign(item=LOG.item.where(LOG["rank"] > 1))).attempt("run", *LAST_DAY)
    assert outcome.code == 3
    assert '"share of rows quarantined" found 0.2' in outcome.error
    assert "item_id is missing" in outcome.error
    for table in ("impressions", "quarantine", "training_set"):
        assert copy.version(table) == finished.version(table)
    record = copy.table("runs").sort_values("started_at").iloc[-1]
    assert (record.job, record.status) == ("ingest", "refused")
    assert "share of rows quarantined" in [check["check"] for check in json.loads(record.checks) if not check["passed"]]


def test_a_day_that_left_the_logs_is_not_erased(finished, copy):
    shutil.rmtree(copy.folder / "logs" / "dt=2026-03-02")
    outcome = copy.attempt()
    assert outcome.code == 3
    assert "no longer hold a valid row for 2026-03-02" in outcome.error
    assert copy.version("impressions") == finished.version("impressions")


def test_spark_submit_gives_the_same_fit(finished, copy):
    shutil.rmtree(copy.warehouse / "item_frequencies")
    command = ["spark-submit", ROOT / "jobs" / "frequency.py", "-c", copy.config, "--json", *LAST_DAY]
    submitted = subprocess.run(command, capture_output=True, text=True, cwd=copy.folder)
    assert submitted.returncode == 0, submitted.stdout + submitted.stderr
    assert json.loads(submitted.stdout.splitlines()[-1])["status"] == "succeeded"
    assert_same_rows(copy, finished, "item_frequencies")
