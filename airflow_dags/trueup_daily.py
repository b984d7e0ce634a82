"""trueup's daily DAG for Airflow. TRUEUP_CONFIG names the configuration file."""

import os

from trueup.dags import daily_dag

dag = daily_dag(os.environ["TRUEUP_CONFIG"], marker=os.environ.get("TRUEUP_MARKER"))
