"""Starts the Spark application that a command's jobs share."""

from pathlib import Path
from threading import Thread

from pyspark.sql import SparkSession

from trueup.checks.suite import warm_up
from trueup.config import Config
from trueup.lake.session import start_spark


def start_application(config: Config, jvm_log: Path) -> SparkSession:
    Thread(target=warm_up, daemon=True).start()
    return start_spark(config.spark, jvm_log)
