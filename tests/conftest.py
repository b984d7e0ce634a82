import pytest
from hypothesis import HealthCheck, settings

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
        # Short queries end before the optimising compiler would pay for itself.
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m",
    }
    return start_spark(small_data, folder / "jvm.log")
