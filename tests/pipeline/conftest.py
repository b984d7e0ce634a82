import pytest

from project import Project


@pytest.fixture
def project(spark, tmp_path):
    return Project(tmp_path)
