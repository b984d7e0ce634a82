"""Starts the Spark application that a command's jobs share."""

from pathlib import Path
from threading import Thread

from pyspark.sql import SparkSession

from trueup.checks.suite import warm_up
from trueup.config import Config
from trueup.lake.session import start_spark
from trueup.lake.settings import CATALOG_DEFAULTS


def start_application(config: Config, jvm_log: Path) -> SparkSession:
    Thread(target=warm_up, daemon=True).start()
    uses_catalog = config.catalog or any(
        each and each.table for each in [config.logs, config.items, config.scores, *config.outcomes]
    )
    return start_spark({**(CATALOG_DEFAULTS if uses_catalog else {}), **config.spark}, jvm_log)
