import pandas as pd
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
        ({"duration_seconds": "20 * 1000"}, 3, "Is `duration_seconds` in milliseconds"),
        ({"timestamp": "to_utc_timestamp(timestamp_micros(ts div 1000), 'Paris')"}, 2, "cannot be evaluated"),
        ({"timestamp": "to_timestamp(request, 'YYYY-MM-DD')"}, 2, "YYYY"),
        ({"timestamp": "'03/04/2026'"}, 2, "logs.date_order"),
        ({"timestamp": "'yesterday'"}, 3, "rows have no day"),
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


def test_a_stray_late_click_cannot_take_over_decayed_frequencies(project):
    stray = LOG.dropna().query("click and watched > 0").head(1).assign(ts=pd.Timestamp("2026-12-01"))
    project.write_days(pd.concat([LOG, stray])).configure(reference.COLUMNS, frequency={"half_life_days": 7})
    assert "The last clicks, on 2026-12-01, outweigh the rest" in project.attempt("frequency").error


def test_a_bad_spark_setting_is_named(project):
    process = project.configure(reference.COLUMNS, spark={"spark.sql.shuffle.partitions": "auto"}).start()
    assert process.wait(120) == 2
    assert "spark.sql.shuffle.partitions" in process.log.read_text()


def test_missing_logs(project):
    outcome = project.configure(reference.COLUMNS).attempt()
    assert outcome.code == 2
    assert str(project.folder / "logs") in outcome.error


@pytest.mark.parametrize("name", ["a.parquet", "zz.parquet"])
def test_a_truncated_file_is_named(project, name):
    folder = project.write_days(LOG).folder / "logs" / "dt=2026-03-01"
    (folder / name).write_bytes((folder / "part.parquet").read_bytes()[:2000])
    outcome = project.configure(reference.COLUMNS).attempt()
    assert outcome.code == 2
    assert name in outcome.error
    assert len(outcome.error.splitlines()) < 8


def test_one_fixed_ranker_is_refused_until_a_curve_is_given(project):
    outcome = project.write_days(LOG[LOG.ranker == "v0"]).configure(reference.COLUMNS).attempt()
    assert outcome.code == 3
    assert "cannot identify the position curve" in outcome.error
    assert not (project.warehouse / "training_set").exists()

    project.configure(reference.COLUMNS, position={"method": "given", "curve": [0.8, 0.4, 0.2, 0.1]}).run()
    assert project.table("training_set").groupby("position").ipw.unique().tolist() == [[1], [2], [4], [8]]
