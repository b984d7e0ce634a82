from datetime import date, timedelta

import numpy as np
import pytest
from deltalake import DeltaTable

import reference
from project import assert_same_rows
from trueup.days import DayRange
from trueup.frames import small_frame
from trueup.lake.delta import Commit, Snapshot
from trueup.steps.day_index import DayIndex

LAST_DAY = ["--from", "2026-03-03", "--to", "2026-03-03"]


@pytest.mark.parametrize(
    ("position", "is_maintained"),
    [({"method": "harvest"}, False), ({"method": "given", "curve": [1, 0.6, 0.5, 0.4]}, True)],
)
def test_a_daily_run_opens_no_earlier_days_rows(project, position, is_maintained):
    # With versions, evidence as thin as this log's would have the window searched for a rollout.
    columns = {name: logged for name, logged in reference.COLUMNS.items() if name != "ranker_version"}
    project.write_days(reference.SHARED_LOG).configure(columns, {"date_partition": "dt"}, position=position)
    project.run("run", "--from", "2026-03-01", "--to", "2026-03-02")
    if is_maintained:
        project.run("maintain")
    hidden = [file for table in ("impressions", "training_set") for file in project.warehouse.glob(f"{table}/*/part-*")]
    assert hidden
    for file in hidden:
        file.rename(file.with_suffix(".hidden"))
    project.run("run", *LAST_DAY)
    for file in hidden:
        file.with_suffix(".hidden").rename(file)
    counted = project.table("item_frequencies").groupby("fit_date").impressions.sum()
    assert counted.iloc[-1] == len(project.table("training_set")) == len(reference.impressions(reference.SHARED_LOG))


def test_an_index_that_the_search_misses_is_made_again(finished, copy, monkeypatch):
    monkeypatch.setattr("trueup.lake.delta._COMMITS_SEARCHED", 1)
    copy.run("maintain")
    assert next(iter(DeltaTable(copy.warehouse / "impressions").history(1)))["operation"] == "VACUUM END"
    outcome = copy.run("frequency", *LAST_DAY)
    assert [(job["job"], job["details"]["days_counted"]) for job in outcome.summary["jobs"]] == [("frequency", 0)]
    assert outcome.summary["fit_id"] == finished.table("item_frequencies").fit_id[0]


def test_a_users_own_commit_text_is_kept(spark, copy):
    setting = "spark.databricks.delta.commitInfo.userMetadata"
    spark.conf.set(setting, "nightly audit")
    try:
        copy.run("ingest", *LAST_DAY)
    finally:
        spark.conf.unset(setting)
    note = next(iter(DeltaTable(copy.warehouse / "impressions").history(1)))["userMetadata"]
    assert note.startswith("nightly audit ")
    assert len(DayIndex.read(Snapshot(None, 1, Commit(1, note)), []).by_day) == 3


def test_days_that_a_user_deleted_are_made_again(finished, copy):
    DeltaTable(copy.warehouse / "impressions").delete("event_date = '2026-03-01'")
    DeltaTable(copy.warehouse / "daily_item_counts").delete("event_date = '2026-03-02'")
    outcome = copy.run("frequency", *LAST_DAY)
    assert outcome.job("ingest")["details"]["days"] == outcome.job("frequency")["details"]["days_counted"] == 1
    for table in ("impressions", "daily_item_counts"):
        assert_same_rows(copy, finished, table)


def test_the_index_agrees_with_the_rows_through_any_history(spark):
    """Some commits are another writer's, with no note, and some come between a run's read and its write."""
    rng, days = np.random.default_rng(0), [date(2026, 3, 1) + timedelta(n) for n in range(10)]
    table, version, last_change = {}, 0, Commit(0, "")

    def changed(among):
        replaced = {day for day in among if rng.random() < 0.5}
        written = {day: rng.integers(1, 4, 2).tolist() for day in sorted(replaced) if rng.random() < 0.8}
        return replaced, written, {day: table[day] for day in table.keys() - replaced} | written

    for _ in range(60):
        rows = [(day, stamp) for day, (stamp, count) in table.items() for _ in range(count)]
        columns = {"event_date": [day for day, _ in rows], "stamp": [stamp for _, stamp in rows]}
        frame = small_frame(spark, columns, "event_date date, stamp bigint")
        wanted = DayRange(*sorted(rng.choice(days, 2)))
        index = DayIndex.read(Snapshot(frame, version, last_change), ["stamp"], wanted)
        assert wanted.first in index.covered
        assert wanted.last in index.covered
        known = {day: list(entry) for day, entry in index.by_day.items()}
        assert known == {day: entry for day, entry in table.items() if day in index.covered}

        if rng.random() < 0.2:
            table, version = changed(days)[2], version + 1
        replaced, written, table = changed(day for day in days if day in wanted)
        last_change = Commit(version + 1, index.note(replaced, written) if rng.random() < 0.8 else "a user's own note")
        compactions = int(rng.choice([0, 0, 1, 3]))
        version = last_change.version + compactions
