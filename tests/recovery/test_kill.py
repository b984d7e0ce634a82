import os
import signal
import time
from urllib.parse import unquote

import numpy as np
import pytest
from deltalake import DeltaTable

import reference
from project import assert_same_rows, wait_until


def kill(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def orphans(project):
    files = {str(file) for file in project.warehouse.glob("*/**/part-*.parquet")}
    for log in project.warehouse.glob("*/_delta_log/*0000.json"):
        files -= {unquote(uri) for uri in DeltaTable(log.parents[1]).file_uris()}
    return files


def assert_whole_or_absent(project, finished):
    for table in reference.TABLES:
        if any((project.warehouse / table).glob("_delta_log/*.json")):
            assert_same_rows(project, finished, table)


def test_a_kill_in_mid_write_loses_nothing_and_maintain_clears_up(finished, tmp_path):
    project = reference.shared_project(tmp_path)
    process = project.start()
    wait_until(lambda: any(project.warehouse.glob("impressions/*/part-*.parquet")), process)
    kill(process)
    assert_whole_or_absent(project, finished)
    left_behind = {file for file in orphans(project) if "impressions" in file}
    assert left_behind

    project.run()
    assert_same_rows(project, finished)
    maintenance = {"grace_hours": 0, "keep_days": 2, "keep_fit_days": 0}
    project.configure(
        reference.COLUMNS,
        {"date_partition": "dt"},
        window_days=1,
        maintenance=maintenance,
        position={"max_carry_days": 0},
    )
    project.run("frequency", "--from", "2026-03-02", "--to", "2026-03-02")
    assert left_behind <= orphans(project)
    assert project.run("maintain").job("maintain")["details"]["fits_deleted"] == 1
    assert not orphans(project)
    rows = project.table("training_set")
    assert set(rows.event_date.dt.day) == {2, 3}
    assert set(project.table("item_frequencies").fit_id) == set(rows.fit_id)


@pytest.mark.slow
def test_kills_at_random_moments(finished, tmp_path):
    """Each run starts from what the last kill left, and is killed a little after it first changes a table."""
    project, rng = reference.shared_project(tmp_path), np.random.default_rng(0)
    for table in ["quarantine", "impressions", "daily_item_counts", "propensities", "training_set", "training_set"]:
        before = set(project.warehouse.glob(f"{table}/*/part-*"))
        process = project.start()
        wait_until(
            lambda table=table, before=before: set(project.warehouse.glob(f"{table}/*/part-*")) - before, process
        )
        time.sleep(rng.uniform(0, 0.8))
        kill(process)
        assert_whole_or_absent(project, finished)
    project.run()
    for table in reference.TABLES:
        assert_same_rows(project, finished, table)
