"""Runs in Airflow's environment. Loads the DAG files, runs one DAG if asked, and writes report.json."""

import json
import os
import runpy
import sys
from datetime import UTC, datetime
from pathlib import Path

from trueup.dags import daily_dag

request = json.loads(sys.argv[1])
files = sorted((Path(__file__).parents[2] / "airflow_dags").glob("*.py"))
dags = {dag.dag_id: dag for dag in (runpy.run_path(file)["dag"] for file in files)}
report = {
    "heavy imports": sorted({"pyspark", "delta", "great_expectations"} & sys.modules.keys()),
    "upstream": {
        name: {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks} for name, dag in dags.items()
    },
    "outlets": {name: [asset.name for task in dag.tasks for asset in task.outlets] for name, dag in dags.items()},
}
if "export" in request:
    dags["trueup_daily"] = daily_dag(
        os.environ["TRUEUP_CONFIG"], reprocess_days=0, export=request["export"], export_days=3
    )
if request:
    dag = dags[request["dag"]]
    for task in dag.tasks:
        task.retry_delay = task.retry_delay * 0
    logical_date = request.get("at") and datetime.fromisoformat(request["at"]).replace(tzinfo=UTC)
    run = dag.test(logical_date=logical_date, run_conf=request.get("conf"))
    report["state"] = run.state
    report["tasks"] = {task.task_id: [task.state, task.try_number] for task in run.get_task_instances()}
Path("report.json").write_text(json.dumps(report))
