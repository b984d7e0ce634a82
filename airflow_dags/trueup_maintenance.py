"""trueup's maintenance DAG for Airflow. TRUEUP_CONFIG names the configuration file."""

import os

from trueup.dags import maintenance_dag

dag = maintenance_dag(os.environ["TRUEUP_CONFIG"])
