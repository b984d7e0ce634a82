"""The warehouse on moto. The first run fetches hadoop-aws and the AWS SDK, about 650 MB."""

import sys
import textwrap

import boto3
import pytest

import reference
from project import assert_same_rows, assert_succeeds

pytestmark = pytest.mark.slow

APPENDS = 12
# Commits in a tight loop. Without the lease, some overwrite each other.
WRITER = f"""
    import os, sys
    from pathlib import Path
    from trueup.config import load_config
    from trueup.contracts import contract
    from trueup.lake.session import start_spark
    from trueup.lake.warehouse import Warehouse

    config = load_config(Path(sys.argv[2]))
    spark = start_spark(config.spark, Path(f"jvm-{{os.getpid()}}.log"))
    warehouse = Warehouse(spark, config)
    for number in range({APPENDS}):
        rows = spark.sql(f"SELECT '{{os.getpid()}}-{{number}}' AS run_id")
        warehouse.write(contract("runs"), rows, None)
"""


@pytest.fixture
def bucket(serve, free_port, tmp_path):
    """A project whose warehouse is on S3, and a function that copies the bucket to where `table` reads."""
    endpoint = f"http://127.0.0.1:{(port := free_port())}"
    serve("moto_server", "-H", "127.0.0.1", "-p", port, ready="Running on")
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test", "region_name": "us-east-1"}
    store = boto3.resource("s3", endpoint_url=endpoint, **keys).create_bucket(Bucket="lake")
    s3a = {
        "endpoint": endpoint,
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "access.key": "test",
        "secret.key": "test",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    }
    spark = {f"spark.hadoop.fs.s3a.{key}": value for key, value in s3a.items()}
    spark["spark.jars.packages"] = "org.apache.hadoop:hadoop-aws:3.5.0"
    project = reference.shared_project(tmp_path / "project", warehouse="s3a://lake/warehouse", spark=spark)

    def download():
        for key in (item.key for item in store.objects.all() if not item.key.endswith("/")):
            (project.folder / key).parent.mkdir(parents=True, exist_ok=True)
            store.download_file(key, project.folder / key)

    return project, download, store


def test_the_rows_are_local_modes(bucket, finished):
    project, download, _ = bucket
    assert_succeeds(project.start())
    download()
    assert_same_rows(project, finished)


def test_racing_writers_lose_no_commit_and_outwait_a_killed_one(bucket):
    project, download, store = bucket
    store.put_object(Key="warehouse/_locks/runs/7", Body=b"")
    writers = [project.start(command=[sys.executable, "-c", textwrap.dedent(WRITER)]) for _ in range(3)]
    for writer in writers:
        assert_succeeds(writer)
    download()
    assert project.table("runs").run_id.nunique() == len(project.table("runs")) == 3 * APPENDS
    assert len(list(store.objects.filter(Prefix="warehouse/_locks/runs/"))) == 1
