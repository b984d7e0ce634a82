import pytest

import reference

LOG = reference.random_log(seed=4, requests=600, days=1)


@pytest.mark.parametrize(
    ("columns", "code", "cause"),
    [
        ({"item_id": "itme"}, 2, "no column `itme`. Did you mean `item`?"),
        ({"watch_seconds": "sum(watched)"}, 2, "cannot evaluate it for each row"),
        ({"watch_seconds": "watched /"}, 2, "logs.columns.watch_seconds"),
        ({"position": "rank - 1"}, 3, "The ranks seem to start at 0"),
        ({"watch_seconds": "watched * 1000"}, 3, "Divide milliseconds by 1000"),
        ({"timestamp": "'03/04/2026'"}, 3, "rows have no day"),
    ],
)
def test_a_wrong_mapping_names_its_cause(project, columns, code, cause):
    outcome = project.write_days(LOG).configure(reference.COLUMNS | columns).attempt()
    assert outcome.code == code
    assert cause in outcome.error
    assert not (project.warehouse / "impressions").exists()


def test_a_range_outside_the_logs(project):
    outcome = project.write_days(LOG).configure(reference.COLUMNS).attempt("run", "--from", "2026-05-01")
    assert outcome.code == 3
    assert "holds no impressions" in outcome.error


def test_missing_logs(project):
    outcome = project.configure(reference.COLUMNS).attempt()
    assert outcome.code == 2
    assert str(project.folder / "logs") in outcome.error


def test_a_truncated_file_is_named(project):
    folder = project.write_days(LOG).folder / "logs" / "dt=2026-03-01"
    (folder / "zz.parquet").write_bytes((folder / "part.parquet").read_bytes()[:2000])
    outcome = project.configure(reference.COLUMNS).attempt()
    assert outcome.code == 2
    assert "zz.parquet" in outcome.error
    assert len(outcome.error.splitlines()) < 8


def test_one_fixed_ranker_is_refused_until_a_curve_is_given(project):
    outcome = project.write_days(LOG[LOG.ranker == "v0"]).configure(reference.COLUMNS).attempt()
    assert outcome.code == 3
    assert "cannot identify the position curve" in outcome.error
    assert not (project.warehouse / "training_set").exists()

    project.configure(reference.COLUMNS, position={"method": "given", "curve": [0.8, 0.4, 0.2, 0.1]}).run()
    assert project.table("training_set").groupby("position").ipw.unique().tolist() == [[1], [2], [4], [8]]
