import os
import signal

import pytest

import reference
from project import ROOT, assert_same_rows, assert_succeeds, wait_until

pytestmark = pytest.mark.slow


def test_two_workers_give_local_modes_rows_although_one_is_killed(serve, free_port, finished, tmp_path):
    def daemon(name, *arguments, ready):
        places = "--host", "127.0.0.1", "--webui-port", free_port()
        return serve("spark-class", f"org.apache.spark.deploy.{name}", *places, *arguments, ready=ready)

    port = free_port()
    master = f"spark://127.0.0.1:{port}"
    (tmp_path / "master.conf").write_text("spark.master.rest.enabled false\n")
    daemon("master.Master", "--port", port, "--properties-file", "master.conf", ready="elected leader")
    workers = [
        daemon("worker.Worker", "--cores", 1, "--work-dir", tmp_path / name, master, ready="Successfully registered")
        for name in ("first", "second")
    ]
    project = reference.shared_project(tmp_path / "project", spark={"spark.sql.shuffle.partitions": 7})
    process = project.start(command=["spark-submit", "--master", master, ROOT / "jobs" / "run.py"])
    # By now the workers hold cached rows and shuffle files that the write needs.
    wait_until(lambda: "ingest: writing" in process.log.read_text(), process)
    assert all("Asked to launch executor" in worker.log.read_text() for worker in workers)
    os.killpg(workers[0].pid, signal.SIGKILL)
    assert_succeeds(process)
    assert "Lost executor" in process.log.read_text()
    assert_same_rows(project, finished)
