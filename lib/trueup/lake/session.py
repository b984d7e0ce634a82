"""Starts Spark with Delta Lake, from the command line or inside spark-submit."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from trueup.errors import UsageError
from trueup.lake import settings
from trueup.lake.jars import delta_jars
from trueup.lake.java import find_java
from trueup.lake.jvm_options import COMPILE_LONG_METHODS, JAVA_OPTIONS, SUBMIT_VARIABLE


def start_spark(user_settings: Mapping[str, str], jvm_log: Path) -> SparkSession:
    """A session with Delta. spark-submit's settings win over `user_settings`, and those over trueup's defaults."""
    # That concerns PySpark's own pandas conversions, and trueup exchanges only Arrow tables with it.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
    for key in settings.REQUIRED.keys() & user_settings.keys():
        if user_settings[key] != settings.REQUIRED[key]:
            raise UsageError(f"The rows depend on {key} being {settings.REQUIRED[key]}. Remove it from `spark`.")
    if url := user_settings.get("spark.remote") or os.environ.get("SPARK_REMOTE"):
        spark = _connect(url, user_settings)
    else:
        spark = SparkSession.getActiveSession() or _new_session(user_settings, jvm_log)
    for key, value in settings.REQUIRED.items():
        spark.conf.set(key, value)
    # PySpark logs each analysis error as JSON, even when the caller handles it.
    for logger in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(logger).disabled = True
    return spark


def _connect(url: str, user_settings: Mapping[str, str]) -> SparkSession:
    """The server has started already, with Delta, so only a session's own settings can be given."""
    try:
        spark = SparkSession.builder.remote(url).getOrCreate()
    except ImportError as error:
        raise UsageError(f"Spark Connect needs `pip install 'trueup[connect]'`: {error}") from error
    for key, value in {**settings.DEFAULTS, **settings.SHORT_METHODS, **user_settings}.items():
        if key.startswith("parquet.") or (spark.conf.isModifiable(key) and ".catalog." not in key):
            spark.conf.set(key, value)
    return spark


def _new_session(user_settings: Mapping[str, str], jvm_log: Path) -> SparkSession:
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        SparkContext._ensure_initialized()
    else:
        _launch_jvm(user_settings, jvm_log)
    conf = SparkConf()
    is_local = str(conf.get("spark.master", "local")).split("[")[0] == "local"
    for key, value in {**settings.DEFAULTS, **(settings.LOCAL_DEFAULTS if is_local else {}), **user_settings}.items():
        conf.setIfMissing(key, value)
    driver_options = f"{os.environ.get(SUBMIT_VARIABLE)} {conf.get('spark.driver.extraJavaOptions')}"
    task_options = driver_options if is_local else conf.get("spark.executor.defaultJavaOptions")
    if COMPILE_LONG_METHODS not in str(task_options):
        for key, value in settings.SHORT_METHODS.items():
            conf.setIfMissing(key, value)
    _extend(conf, "spark.sql.extensions", [settings.DELTA_EXTENSION])
    _load_delta(conf)
    try:
        _check_sql_settings(conf)
        return SparkSession.builder.config(conf=conf).getOrCreate()
    except Py4JJavaError as error:
        cause = error.java_exception.getMessage()
        raise UsageError(f"Spark did not start. Check the `spark` settings. Java said:\n{cause}") from error


def _check_sql_settings(conf: SparkConf) -> None:
    """Once a session holds a bad SQL setting, PySpark loops for ever in trying to describe the error."""
    jvm: Any = SparkContext._jvm
    scratch = jvm.org.apache.spark.sql.internal.SQLConf()
    for key, value in conf.getAll():
        scratch.setConfString(key, value)


def _launch_jvm(user_settings: Mapping[str, str], jvm_log: Path) -> None:
    find_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    log_settings = Path(str(files("trueup.lake") / "log4j2.properties")).as_uri()
    own_options = user_settings.get("spark.driver.extraJavaOptions", JAVA_OPTIONS)
    options = {"spark.driver.extraJavaOptions": f"-Dlog4j2.configurationFile={log_settings} {own_options}"}
    conf = SparkConf(loadDefaults=False).setAll(list({**settings.LAUNCH_DEFAULTS, **user_settings, **options}.items()))
    try:
        with _output_to(jvm_log):
            SparkContext._ensure_initialized(conf=conf)
    except RuntimeError as error:
        cause = jvm_log.read_text(errors="replace").strip()[:600]
        raise UsageError(f"Spark did not start. Check the `spark` settings. Java said:\n{cause}") from error


@contextmanager
def _output_to(path: Path) -> Iterator[None]:
    """A process started inside keeps writing to the file, and this one gets its terminal back.

    Standard output goes too, since Delta's vacuum prints there and would break `--json`.
    """
    terminals = {stream: os.dup(stream) for stream in (1, 2)}
    with path.open("ab") as log:
        for stream in terminals:
            os.dup2(log.fileno(), stream)
    try:
        yield
    finally:
        for stream, terminal in terminals.items():
            os.dup2(terminal, stream)
            os.close(terminal)


def _load_delta(conf: SparkConf) -> None:
    """Once the JVM is up, `spark.jars` reaches only executors, so the driver's class loader is given the JARs."""
    jvm: Any = SparkContext._jvm
    loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
    if loader.getResource(settings.DELTA_EXTENSION.replace(".", "/") + ".class") is None:
        uris = [jar.as_uri() for jar in delta_jars()]
        for uri in uris:
            loader.addURL(jvm.java.net.URL(uri))
        _extend(conf, "spark.jars", uris)


def _extend(conf: SparkConf, key: str, values: list[str]) -> None:
    present = [value for value in str(conf.get(key, "")).split(",") if value]
    conf.set(key, ",".join(dict.fromkeys([*present, *values])))
