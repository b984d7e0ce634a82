"""trueup's backfill DAG for Airflow. TRUEUP_CONFIG names the configuration file."""

import os

from trueup.dags import backfill_dag

dag = backfill_dag(os.environ["TRUEUP_CONFIG"])
