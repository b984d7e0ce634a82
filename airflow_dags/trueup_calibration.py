"""trueup's calibration DAG for Airflow. TRUEUP_CONFIG names the configuration file."""

import os

from trueup.dags import calibration_dag

dag = calibration_dag(os.environ["TRUEUP_CONFIG"])
