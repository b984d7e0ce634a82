import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import reference
from project import ROOT, Project, assert_same_rows, assert_succeeds
from trueup.config import load_config
from trueup.graph import JOBS
from trueup.lake.warehouse import Warehouse

LOG = reference.SHARED_LOG
LAST_DAY = ["--from", "2026-03-03", "--to", "2026-03-03"]


def test_jobs_alone_give_the_rows_of_one_run_whatever_the_order_files_and_duplicates(finished, tmp_path):
    project = reference.shared_project(tmp_path, LOG[::-1])
    again = LOG.dropna().query("watched >= 0 and ts < '2026-03-02'").head(900)
    again.to_parquet(tmp_path / "logs" / "dt=2026-03-01" / "again.parquet", index=False)
    project.run("ingest")
    too_early = project.attempt("training-set")
    assert too_early.code == 2
    assert "Run `trueup propensity" in too_early.error
    for job in list(JOBS)[1:]:
        project.run(job)
    assert_same_rows(project, finished)


def test_rolling_gives_the_rows_of_daily_runs_which_count_only_their_own_day(spark, tmp_path):
    daily, rolling = (reference.shared_project(tmp_path / name, window_days=2) for name in ("daily", "rolling"))
    daily.run("run", "--from", "2026-03-02", "--to", "2026-03-02")
    outcome = daily.run("run", *LAST_DAY)
    assert outcome.job("ingest")["rows_read"] == (LOG.ts.dt.day == 3).sum()
    assert [outcome.job(job)["details"]["days_counted"] for job in ("propensity", "duration", "frequency")] == [1, 1, 1]
    rolling.run("run", "--from", "2026-03-02", "--to", "2026-03-03", "--rolling")
    assert_same_rows(rolling, daily)
    rows = rolling.table("training_set")
    assert (rows.fit_date == rows.event_date).all()
    assert rows.fit_id.nunique() == 2


def test_a_changed_day_is_counted_again_under_a_new_fit(copy):
    changed = LOG[(LOG.ts.dt.day != 3) | (LOG.user != "u1")]
    copy.write_days(changed).run("ingest", *LAST_DAY)
    outcome = copy.run("frequency", *LAST_DAY)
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
    assert "2026-03-02 has " in outcome.error
    assert "the logs now give 0" in outcome.error
    assert copy.version("impressions") == finished.version("impressions")


@pytest.mark.slow
def test_a_forced_rolling_run_erases_that_day_everywhere(copy):
    shutil.rmtree(copy.folder / "logs" / "dt=2026-03-03")
    copy.run("run", "--from", "2026-03-02", "--to", "2026-03-03", "--rolling", "--force")
    for table in ("impressions", "training_set"):
        assert set(copy.table(table).event_date.dt.day) == {1, 2}


def test_a_job_through_spark_submit_gives_the_same_fit(finished, copy):
    shutil.rmtree(copy.warehouse / "item_frequencies")
    submitted = copy.start("--json", *LAST_DAY, command=["spark-submit", ROOT / "jobs" / "frequency.py"])
    assert_succeeds(submitted)
    assert json.loads(submitted.log.read_text().splitlines()[-1])["status"] == "succeeded"
    assert_same_rows(copy, finished, "item_frequencies")


def test_many_kept_columns_arrive_unchanged_and_change_no_label(finished, tmp_path):
    ids = LOG.request.str[1:].astype(int) * 10 + LOG["rank"]
    kept = {f"f{n}": (ids + n).where(ids % 7 != n % 7) for n in range(80)}
    kept |= {"a.b`c": LOG.request, "Tags": [[number, 0] for number in ids]}
    log = pd.concat([LOG.reset_index(drop=True), pd.DataFrame({name: list(kept[name]) for name in kept})], axis=1)
    project = Project(tmp_path).write_days(log).configure(reference.COLUMNS, {"date_partition": "dt", "keep": [*kept]})
    project.run()
    key = ["request_id", "item_id", "position"]
    wide, narrow, impressions = (
        rows.sort_values(key, ignore_index=True)
        for rows in (project.table("training_set"), finished.table("training_set"), project.table("impressions"))
    )
    same = narrow.columns.drop(["fit_id", "carried_hash", "content_hash"])
    assert set(wide) == {*narrow, *kept}
    pd.testing.assert_frame_equal(wide[same], narrow[same], check_exact=True)
    pd.testing.assert_frame_equal(wide[[*kept]], impressions[[*kept]], check_exact=True)


def test_the_graph_names_the_tables_that_a_run_writes_and_each_can_be_preloaded(spark, finished):
    named = {table for job in JOBS.values() if job.name != "interests" for table in (*job.side_tables, job.table)}
    assert named | {"runs"} == {log.parent.name for log in finished.warehouse.glob("*/_delta_log")}
    for table in named:
        Warehouse(spark, load_config(finished.config)).preload(table)


def test_what_the_jvm_prints_stays_out_of_the_json(copy):
    """Delta's vacuum prints a line for each table."""
    for table in copy.warehouse.iterdir():
        if table.is_dir() and table.name != "runs":
            shutil.rmtree(table)
    command = [sys.executable, "-m", "trueup", "maintain", "-c", copy.config, "--json"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(printed)["status"] == "succeeded"
