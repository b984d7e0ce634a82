"""Real Airflow, in its own environment, on SQLite, through real spark-submit."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import reference
from project import QUICK_JVM, ROOT, Project, in_order
from trueup.simulate.logs import write_logs

AIRFLOW = ROOT / ".venv-airflow" / "bin"
FITS = ["duration", "frequency", "propensity"]


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    subprocess.run([ROOT / "airflow_dags" / "install"], check=True)
    environment = {
        **os.environ,
        "AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow")),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "airflow_dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": "local[*]"}),
        "PYSPARK_PYTHON": sys.executable,
        "JAVA_TOOL_OPTIONS": QUICK_JVM,
    }
    subprocess.run([AIRFLOW / "airflow", "db", "migrate"], env=environment, check=True, capture_output=True)

    def drive(project, variables=None, **request):
        command = [AIRFLOW / "python", Path(__file__).with_name("drive.py"), json.dumps(request)]
        own = {**environment, "TRUEUP_CONFIG": str(project.config), **(variables or {})}
        done = subprocess.run(command, env=own, capture_output=True, text=True, cwd=project.folder, timeout=900)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        print(done.stdout, done.stderr)
        return json.loads((project.folder / "report.json").read_text())

    return drive


def test_the_daily_dag_builds_its_day(airflow, tmp_path):
    project = reference.shared_project(tmp_path, reference.SHARED_LOG.query("ts < '2026-03-02'"))
    (tmp_path / "2026-03-01.ready").touch()
    marker = {"TRUEUP_MARKER": str(tmp_path / "{day}.ready")}
    report = airflow(project, marker, dag="trueup_daily", at="2026-03-02")
    assert report["state"] == "success"
    assert {state for state, _ in report["tasks"].values()} == {"success"}
    expected = reference.training_set(reference.SHARED_LOG.query("ts < '2026-03-02'"), buckets=30)
    columns = ["request_id", "position", "gain", "watch_quantile", "log_q"]
    actual = project.table("training_set")
    pd.testing.assert_frame_equal(
        *(rows[columns].sort_values(columns[:2], ignore_index=True) for rows in (actual, expected)),
        check_dtype=False,
        rtol=1e-4,
    )

    assert report["heavy imports"] == []
    assert report["upstream"]["trueup_daily"] == {
        "wait_for_logs": [],
        "ingest": ["wait_for_logs"],
        **{fit: ["ingest"] for fit in FITS},
        "training_set": FITS,
        "report": ["training_set"],
    }
    asset = [str(project.warehouse / "training_set")]
    assert report["outlets"] == {
        "trueup_daily": asset,
        "trueup_backfill": asset,
        "trueup_maintenance": [],
        "trueup_calibration": [],
    }
    assert (project.warehouse / "trueup-report.html").exists()


def test_a_failed_check_stops_a_manual_run_and_is_not_retried(airflow, tmp_path):
    log = reference.SHARED_LOG
    project = reference.shared_project(tmp_path, log.assign(item=log.item.where(log["rank"] > 1)))
    report = airflow(project, dag="trueup_daily", conf={"day": "2026-03-03"})
    assert report["state"] == "failed"
    assert report["tasks"]["ingest"] == ["failed", 1]
    assert {report["tasks"][task][0] for task in [*FITS, "training_set"]} == {"upstream_failed"}
    assert project.table("runs").status.tolist() == ["refused"]


def test_a_crash_is_retried(airflow, tmp_path):
    report = airflow(reference.shared_project(tmp_path), {"PYSPARK_PYTHON": "false"}, dag="trueup_maintenance")
    assert report["tasks"] == {"maintain": ["failed", 3]}


@pytest.mark.slow
def test_the_backfill_dag_builds_its_range(airflow, finished, tmp_path):
    project = reference.shared_project(tmp_path)
    report = airflow(project, dag="trueup_backfill", conf={"first_day": "2026-03-01", "last_day": "2026-03-03"})
    assert report["state"] == "success"
    pd.testing.assert_frame_equal(in_order(project.table("training_set")), in_order(finished.table("training_set")))


@pytest.mark.slow
def test_the_daily_dag_finds_interests_and_exports_and_the_calibration_dag_follows_it(airflow, tmp_path):
    project, day = Project(tmp_path), {"day": "2026-03-03"}
    write_logs(tmp_path, rows=90_000, days=3)
    report = airflow(
        project, dag="trueup_daily", conf=day, export=["--trainer", "torch", "--out", str(tmp_path / "out")]
    )
    assert (report["state"], report["upstream"]["trueup_daily"]["report"]) == ("success", ["interests", "training_set"])
    assert len(pd.read_parquet(tmp_path / "out" / "test")) == 30_000
    assert airflow(project, dag="trueup_calibration", conf=day)["state"] == "success"
    assert len(project.table("recommendations")) == 5_000
