import subprocess
import sys

import pytest

from project import ROOT, Project
from trueup.cli import main
from trueup.graph import JOBS, stages


def trueup(*arguments, **environment):
    command = [sys.executable, "-m", "trueup", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def test_missing_java_is_one_line(tmp_path):
    project = Project(tmp_path).configure({"timestamp": "ts", "item_id": "item", "clicked": "click"})
    result = trueup("run", "-c", project.config, PATH=str(tmp_path))
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "needs Java 25 or later" in result.stderr


def test_java_takes_the_printed_options_without_a_word():
    options = trueup("java-options").stdout.split()
    plain, tuned = (subprocess.run(["java", *each, "--version"], capture_output=True) for each in ([], options))
    assert options
    assert (tuned.returncode, tuned.stdout, tuned.stderr) == (0, plain.stdout, plain.stderr)


def test_a_folder_that_lacks_the_jars_is_named(tmp_path):
    result = trueup("jars", TRUEUP_JARS=str(tmp_path))
    assert result.returncode == 2
    assert f"{tmp_path}, which lacks delta-spark" in result.stderr


@pytest.mark.parametrize("days", [["--from", "03/04/2026"], ["--from", "2026-03-02", "--to", "2026-03-01"]])
def test_wrong_days_exit_2(days, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", *days])
    assert days[1] in capsys.readouterr().err


def test_a_range_past_the_limit_is_refused_before_spark_starts(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "--from", "1990-01-01", "--to", "2026-01-01"])
    assert "at most 10,000 days" in capsys.readouterr().err


def test_the_demo_never_overwrites_a_users_files(tmp_path):
    (tmp_path / "trueup.yaml").write_text("mine")
    assert main(["demo", str(tmp_path)]) == 2
    assert (tmp_path / "trueup.yaml").read_text() == "mine"


def test_every_job_has_a_spark_submit_script():
    for name in ["run", "status", "maintain", *JOBS]:
        assert f'main(["{name}"' in (ROOT / "jobs" / f"{name.replace('-', '_')}.py").read_text()


def test_the_fits_run_side_by_side():
    assert stages(JOBS) == [["ingest"], ["propensity", "duration", "frequency"], ["training-set", "interests"]]
