"""Airflow DAGs, built from the same job graph as `trueup run`. Building one reads the configuration and no data."""

import os
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, Asset, Connection, CronDataIntervalTimetable, ObjectStoragePath, Param, literal
from airflow.sdk.exceptions import AirflowException, AirflowFailException, AirflowNotFoundException

from trueup.config import Config, load_config
from trueup.errors import Refusal, UsageError
from trueup.graph import JOBS
from trueup.lake.jvm_options import PORTABLE_OPTIONS, SUBMIT_VARIABLE

_APPLICATION = str(Path(__file__).with_name("__main__.py"))
_TASK_DEFAULTS = {"retries": 2, "retry_delay": timedelta(minutes=5), "max_active_tis_per_dag": 1}
_DAY = {"type": "string", "format": "date"}
_FORCE = Param(False, type="boolean", description="Publish although a check on the data's plausibility fails")
_FORCE_FLAG = "--{{ 'force' if params.force else 'no-force' }}"


class TrueupOperator(SparkSubmitOperator):  # type: ignore[misc]
    """Runs one trueup command. A crash is retried, and a refusal or a wrong configuration is not."""

    def execute(self, context: Any) -> None:
        try:
            Connection.get(self._conn_id)
        except AirflowNotFoundException as error:
            # The provider would fall back to YARN without a word.
            raise AirflowFailException(f"Add the Spark connection `{self._conn_id}` to Airflow.") from error
        own_options = os.environ.get(SUBMIT_VARIABLE, "").removeprefix(PORTABLE_OPTIONS).strip()
        os.environ[SUBMIT_VARIABLE] = f"{PORTABLE_OPTIONS} {own_options}"
        try:
            super().execute(context)
        except AirflowException as error:
            # The provider raises one exception for every exit code, and only its process tells them apart.
            process = self._hook and self._hook._submit_sp
            if process and process.returncode in (UsageError.exit_code, Refusal.exit_code):
                raise AirflowFailException(f"trueup stopped, and a retry will not help. {error}") from error
            raise


def daily_dag(
    config_path: str | Path,
    *,
    reprocess_days: int = 2,
    marker: str | None = None,
    delay: timedelta = timedelta(hours=2),
    wait: timedelta = timedelta(hours=12),
    export: Sequence[str] | None = None,
    export_days: int = 28,
    submit: Mapping[str, Any] | None = None,
    **dag_arguments: Any,
) -> DAG:
    """Builds each day, and the `reprocess_days` before it again for late events.

    It starts once `marker` exists (a path or URI, where `{day}` is the day) or, with none, `delay` after the day ends.
    With `export`, the arguments of `trueup export`, it ends by exporting the last `export_days` days.
    `submit` goes to each `SparkSubmitOperator`, and `dag_arguments` to the `DAG`.
    """
    path, config = _load(config_path)
    zone = ZoneInfo(config.timezone)

    def logs_are_ready(dag_run: Any, params: Mapping[str, Any]) -> bool:
        day = _day_of(zone, dag_run, params)
        if marker:
            return bool(ObjectStoragePath(marker.format(day=day)).exists())
        return datetime.now(zone) >= datetime.combine(day + timedelta(1), time(), zone) + delay

    arguments = {
        "dag_id": "trueup_daily",
        "schedule": CronDataIntervalTimetable("0 0 * * *", timezone=config.timezone),
        **_by_day(config),
    }
    days = [*_days_back(reprocess_days), "--rolling", "--require-last-day", _FORCE_FLAG]
    with _dag(arguments, dag_arguments) as dag:
        ready = PythonSensor(
            task_id="wait_for_logs", python_callable=logs_are_ready, mode="reschedule", timeout=wait, poke_interval=300
        )
        tasks = {
            name: _task(name, days, path, config, submit) for name in JOBS if name != "interests" or config.has_genres
        }
        for name, task in tasks.items():
            task.set_upstream([tasks[earlier] for earlier in JOBS[name].after] or ready)
        last = [task for task in tasks.values() if not task.downstream_task_ids]
        _task("report", _days_back(0), path, config, submit).set_upstream(last)
        if export:
            exported = [*_days_back(export_days - 1), _FORCE_FLAG, *export]
            _task("export", exported, path, config, submit).set_upstream(tasks["training-set"])
    return dag


def calibration_dag(config_path: str | Path, *, submit: Mapping[str, Any] | None = None, **dag_arguments: Any) -> DAG:
    """Calibrates the model's scores with the fit of one day. Trigger it, or schedule it on the scores' asset."""
    path, config = _load(config_path)
    with _dag({"dag_id": "trueup_calibration", "schedule": None, **_by_day(config)}, dag_arguments) as dag:
        _task("calibrate", [*_days_back(0), _FORCE_FLAG], path, config, submit) >> _task(
            "report", _days_back(0), path, config, submit
        )
    return dag


def backfill_dag(config_path: str | Path, *, submit: Mapping[str, Any] | None = None, **dag_arguments: Any) -> DAG:
    """Builds the range that it is triggered with, in one Spark application."""
    path, config = _load(config_path)
    rolling = Param(False, type="boolean", description="Give each day a fit of its own, as daily runs do")
    params = {"first_day": Param(**_DAY), "last_day": Param(**_DAY), "rolling": rolling, "force": _FORCE}
    days = ["--from", "{{ params.first_day }}", "--to", "{{ params.last_day }}"]
    flags = ["--{{ 'rolling' if params.rolling else 'no-rolling' }}", _FORCE_FLAG]
    with _dag({"dag_id": "trueup_backfill", "schedule": None, "params": params}, dag_arguments) as dag:
        _task("run", [*days, *flags], path, config, submit)
    return dag


def maintenance_dag(config_path: str | Path, *, submit: Mapping[str, Any] | None = None, **dag_arguments: Any) -> DAG:
    path, config = _load(config_path)
    with _dag({"dag_id": "trueup_maintenance", "schedule": "0 12 * * 0"}, dag_arguments) as dag:
        _task("maintain", [], path, config, submit)
    return dag


def training_set_asset(config_path: str | Path) -> Asset:
    """What a DAG that trains a model can be scheduled on."""
    return _asset(_load(config_path)[1])


def _day_of(zone: ZoneInfo, dag_run: Any, params: Mapping[str, Any]) -> date:
    if params["day"]:
        return date.fromisoformat(params["day"])
    # A run that no daily schedule started has no interval, or an empty one, and means the last whole day.
    has_interval = dag_run.data_interval_start != dag_run.data_interval_end
    start: datetime = dag_run.data_interval_start if has_interval else dag_run.run_after.astimezone(zone) - timedelta(1)
    return start.astimezone(zone).date()


def _by_day(config: Config) -> dict[str, Any]:
    return {
        "params": {"day": Param(None, type=["null", "string"], format="date"), "force": _FORCE},
        "user_defined_macros": {"day_of": lambda dag_run, params: _day_of(ZoneInfo(config.timezone), dag_run, params)},
    }


def _days_back(days: int) -> list[str]:
    first = f"{{{{ day_of(dag_run, params) - macros.timedelta({int(days)}) }}}}"
    return ["--from", first, "--to", "{{ day_of(dag_run, params) }}"]


def _load(config_path: str | Path) -> tuple[Path, Config]:
    path = Path(config_path).resolve()
    return path, load_config(path)


def _asset(config: Config) -> Asset:
    name = f"{config.catalog}.training_set" if config.catalog else f"{config.warehouse}/training_set"
    return Asset(name=name, uri=f"trueup:{name}")


def _dag(arguments: Mapping[str, Any], users: Mapping[str, Any]) -> DAG:
    defaults = {"catchup": False, "max_active_runs": 1, "tags": ["trueup"]}
    default_args = {**_TASK_DEFAULTS, **users.get("default_args", {})}
    return DAG(**{**defaults, **arguments, **users, "default_args": default_args})


def _task(
    command: str, arguments: list[str], path: Path, config: Config, submit: Mapping[str, Any] | None
) -> TrueupOperator:
    options = {
        "task_id": command.replace("-", "_"),
        "name": f"trueup-{command}",
        "application": _APPLICATION,
        "application_args": [command, "--config", literal(str(path)), *arguments],
        # This cannot be set once spark-submit has started the JVM.
        "driver_memory": config.spark.get("spark.driver.memory", "4g"),
        "outlets": [_asset(config)] if command in ("run", "training-set") else [],
    }
    return TrueupOperator(**{**options, **(submit or {})})
