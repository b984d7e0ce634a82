"""Reads a source as ingest does, with no tables."""

from pyspark.sql.functions import lit

from project import Project, in_order
from trueup.config import load_config
from trueup.lake.failures import naming_unreadable_input
from trueup.steps.context import Job, JobRecord, Run
from trueup.steps.logs import open_logs
from trueup.transforms.mapping import RAW, SOURCE_FILE


def opened(spark, project):
    job = Job(Run(spark, load_config(project.config)), JobRecord("ingest"))
    return job, open_logs(job, lambda _: lit(True), {})


def read_rows(spark, folder, columns, published=None, **source):
    project = Project(folder).configure(columns, source)
    with naming_unreadable_input():
        job = Job(Run(spark, load_config(project.config)), JobRecord("ingest"))
        return open_logs(job, lambda _: lit(True), published or {}).rows.toArrow().to_pandas()


def comparable(rows):
    return in_order(rows.drop(columns=[RAW, SOURCE_FILE]))
