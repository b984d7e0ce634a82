import pandas as pd
import pytest
from deltalake import DeltaTable, QueryBuilder

import reference
from project import ROOT, Project
from trueup.contracts import contract

CASES = [
    {"seed": 1, "buckets": 30, "max_plays": 3, "max_ipw": 100, "half_life_days": None},
    {"seed": 2, "buckets": 3, "max_plays": 2, "max_ipw": 2, "half_life_days": 1.5},
]
KEY = ["request_id", "position"]


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"seed {case['seed']}")
def built(request, spark, tmp_path_factory):
    settings = dict(request.param)
    log = reference.random_log(settings.pop("seed"))
    # The folder's name must survive globs, SQL and URIs.
    project = Project(tmp_path_factory.mktemp("pandas") / "it's 100% [my] ${données}").write_days(log)
    project.configure(
        reference.COLUMNS,
        {"keep": ["price"]},
        position={"max_ipw": settings["max_ipw"]},
        duration={"buckets": settings["buckets"], "max_plays": settings["max_plays"]},
        frequency={"half_life_days": settings["half_life_days"]},
    )
    return project, project.run(), log, reference.training_set(log, **settings)


def test_every_column_agrees(built):
    project, _, _, expected = built
    actual = project.table("training_set")
    actual["timestamp"], actual["event_date"] = actual.timestamp.dt.tz_localize(None), actual.event_date.dt.date
    pd.testing.assert_frame_equal(
        actual[list(expected)].sort_values(KEY, ignore_index=True),
        expected.sort_values(KEY, ignore_index=True),
        check_dtype=False,
        rtol=1e-5,
    )


def test_every_row_is_accounted_for(built):
    project, outcome, log, expected = built
    ingest, quarantine = outcome.job("ingest"), project.table("quarantine")
    assert (ingest["rows_read"], ingest["rows_kept"], ingest["quarantined"]) == (len(log), len(expected), 40)
    assert ingest["duplicates"] == len(log) - len(expected) - 40
    assert quarantine.reasons.map(len).value_counts().to_dict() == {1: 30, 2: 10}
    assert quarantine.source_file.str.endswith("part.parquet").all()


def test_a_tenth_of_whole_requests_hide_their_position(built):
    rows = built[0].table("training_set")
    is_hidden = rows.position_feature == -1
    assert (rows.position_feature == rows.position)[~is_hidden].all()
    share = is_hidden.groupby(rows.request_id).mean()
    assert set(share) == {0, 1}
    assert share.mean() == pytest.approx(0.1, abs=4 * (0.1 * 0.9 / len(share)) ** 0.5)


def test_deltalake_reads_every_table(built):
    of_calibration = {"user_interests", "calibrators", "recommendations"}
    for name in {path.stem for path in (ROOT / "schemas").glob("*.yaml")} - of_calibration:
        table = DeltaTable(built[0].warehouse / name)
        rows = QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all()
        assert rows.num_rows > 0, name
        assert set(contract(name).names) <= set(rows.column_names)
        assert table.protocol().min_reader_version == 1
