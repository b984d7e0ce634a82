import pytest

import reference
from project import assert_same_rows, assert_succeeds, wait_until
from trueup.graph import JOBS


def test_two_runs_on_a_new_warehouse_both_succeed_and_give_the_rows_of_one(finished, tmp_path):
    project = reference.shared_project(tmp_path)
    other = project.start()
    wait_until(lambda: "ingest: checking" in other.log.read_text(), other)
    project.run()
    assert_succeeds(other)
    for table in reference.TABLES:
        assert_same_rows(project, finished, table)
    assert len(project.table("quarantine")) == 40
    assert project.table("runs").groupby("run_id").size().tolist() == [len(JOBS)] * 2


@pytest.mark.slow
def test_two_runs_on_different_days_both_succeed(spark, tmp_path):
    # In turn, the second day could carry the first day's curve.
    settings = {"window_days": 1, "position": {"max_carry_days": 0}}
    together, in_turn = (reference.shared_project(tmp_path / name, **settings) for name in ("together", "in turn"))
    days = [("--from", day, "--to", day) for day in ("2026-03-01", "2026-03-02")]
    for process in [together.start(*day) for day in days]:
        assert_succeeds(process)
    for day in days:
        in_turn.run("run", *day)
    assert_same_rows(together, in_turn)
