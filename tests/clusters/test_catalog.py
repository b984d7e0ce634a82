import sys

import pytest

import reference
from project import assert_same_rows, assert_succeeds
from trueup.lake import settings
from trueup.lake.jars import delta_jars

pytestmark = pytest.mark.slow


def in_catalog(folder, **spark):
    project = reference.shared_project(folder, warehouse=None, catalog="recs", spark=spark)
    project.warehouse = folder / "spark-warehouse" / "recs.db"
    return project


def command(name):
    return [sys.executable, "-m", "trueup", name]


def test_a_local_catalog_keeps_its_tables_between_applications(finished, tmp_path):
    project = in_catalog(tmp_path)
    assert_succeeds(project.start())
    assert_succeeds(project.start())
    assert_same_rows(project, finished)
    assert project.table("runs").run_id.nunique() == 2
    assert len(project.table("quarantine")) == 40


def test_spark_connect(serve, free_port, finished, tmp_path):
    port = free_port()
    server_settings = {
        "spark.sql.extensions": settings.DELTA_EXTENSION,
        "spark.sql.catalog.spark_catalog": settings.DEFAULTS["spark.sql.catalog.spark_catalog"],
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        **settings.LOCAL_DEFAULTS,
    }
    options = [word for key, value in server_settings.items() for word in ("--conf", f"{key}={value}")]
    server = "--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"
    jars = ",".join(map(str, delta_jars()))
    serve("spark-submit", "--driver-memory", "2g", "--jars", jars, *options, *server, ready="Connect server started")
    project = in_catalog(tmp_path, **{"spark.remote": f"sc://127.0.0.1:{port}"})
    for process in [project.start(), project.start()]:
        assert_succeeds(process)
    assert_same_rows(project, finished)
    assert_succeeds(project.start(command=command("maintain")))
    assert_succeeds(status := project.start(command=command("status")))
    assert status.log.read_text().count(" built ") == 3
    project.config.write_text(
        project.config.read_text().replace("date_partition: dt", "date_partition: dt\n  keep: [price]")
    )
    assert_succeeds(project.start(command=command("ingest")))
    assert project.table("impressions").price.notna().all()

    project.configure(
        reference.COLUMNS | {"item_id": "itme"},
        warehouse=None,
        catalog="recs",
        spark={"spark.remote": f"sc://127.0.0.1:{port}"},
    )
    assert project.start().wait() == 2
