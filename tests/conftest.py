import shutil

import pytest
from hypothesis import HealthCheck, settings

import reference
from project import QUICK_JVM, Project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The one SparkSession. A command that a test runs in this process finds it and uses it."""
    from trueup.lake.session import start_spark

    folder = tmp_path_factory.mktemp("spark")
    small_data = {
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.warehouse.dir": str(folder / "catalog"),
        "spark.driver.extraJavaOptions": f"-XX:+UseParallelGC {QUICK_JVM}",
    }
    return start_spark(small_data, folder / "jvm.log")


@pytest.fixture
def project(spark, tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def finished(spark, tmp_path_factory):
    """One unbroken run of the shared log, which other ways of running must agree with."""
    project = reference.shared_project(tmp_path_factory.mktemp("finished"))
    project.run()
    return project


@pytest.fixture
def copy(finished, tmp_path):
    return Project(shutil.copytree(finished.folder, tmp_path / "copy"))
