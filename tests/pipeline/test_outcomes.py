"""Clicks and plays as events, against a slow search for each event's impression."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from project import Project
from sources import opened
from trueup.steps.cleaning import clean

START, WITHIN = pd.Timestamp("2026-03-01 22:00"), pd.Timedelta(minutes=30)
DAYS = [date(2026, 3, 1), date(2026, 3, 2)]
COLUMNS = {"timestamp": "ts", "request_id": "request", "user_id": "user", "item_id": "item"}


def random_streams(seed):
    """Few users see few items around midnight, so that many impressions compete for an event."""
    rng = np.random.default_rng(seed)
    shown = pd.DataFrame({"ts": START + pd.to_timedelta(rng.choice(4 * 3600, 150, replace=False), "s")})
    shown = shown.assign(request=shown.index, user=rng.integers(5, size=150), item=rng.integers(4, size=150))
    events = shown.sample(120, replace=True, random_state=rng).reset_index(drop=True)
    events["ts"] += pd.to_timedelta(rng.integers(-300, 2_400, 120), "s")
    events = events.assign(kind=rng.choice(["click", "play"], 120), ms=rng.integers(1, 9_000, 120))
    return shown, pd.concat([events, events[:15]])


def expected(shown, events, key):
    rows, unmatched = shown.assign(clicked=False, watch_seconds=0.0), 0
    for event in events.drop_duplicates([key, "item", "ts", "kind"]).itertuples():
        own = shown[(shown[key] == getattr(event, key)) & (shown.item == event.item)]
        own = own[(event.ts - own.ts).between(-WITHIN if key == "request" else pd.Timedelta(0), WITHIN)]
        if own.empty:
            unmatched += 1
        elif event.kind == "click":
            rows.loc[own.ts.idxmax(), "clicked"] = True
        else:
            rows.loc[own.ts.idxmax(), "watch_seconds"] += event.ms / 1000
    return rows, unmatched


def configured(folder, shown, events, key="request", **stream):
    project = Project(folder).write_days(pd.concat([shown, shown[:10]]))
    Project(folder / "events").write_days(events)
    ids = {"timestamp": "ts", "item_id": "item", f"{key}_id": key}
    common = {"path": "events/logs", "date_partition": "dt", **stream}
    clicks = {**common, "where": "kind = 'click'", "columns": ids | {"clicked": "true"}}
    plays = {**common, "where": "kind = 'play'", "columns": ids | {"watch_seconds": "ms / 1000"}}
    return project.configure(COLUMNS, {"date_partition": "dt"}, outcomes=[clicks, plays])


def assert_outcomes(rows, truth):
    rows = rows.sort_values("request_id", key=lambda ids: ids.astype(int))
    assert rows.clicked.tolist() == truth.clicked.tolist()
    np.testing.assert_allclose(rows.watch_seconds, truth.watch_seconds)


@pytest.mark.parametrize(("key", "seed"), [("request", 1), ("user", 2)])
def test_each_event_finds_its_impression(spark, tmp_path, key, seed):
    shown, events = random_streams(seed)
    job, logs = opened(spark, configured(tmp_path, shown, events, key))
    truth, unmatched = expected(shown, events, key)
    assert_outcomes(clean(job, logs, DAYS).impressions.toArrow().to_pandas(), truth)
    counts = pd.DataFrame(job.record.details["outcomes"].values()).sum()
    assert (counts.read, counts.repeated, counts.unmatched) == (len(events), 15, unmatched)
    assert unmatched > 0
    job.run.release()


def test_a_day_waits_for_its_window_and_takes_its_events_from_after_midnight(spark, tmp_path):
    shown, events = random_streams(3)
    project = configured(tmp_path, shown, events, "user")
    refused = project.attempt("ingest", "--from", "2026-03-02", "--to", "2026-03-02")
    assert refused.code == 3
    assert "open until 2026-03-03 00:30" in refused.error
    assert "2026-03-02 is left out" in project.run("ingest").job("ingest")["details"]["notes"][0]
    truth = expected(shown, events, "user")[0]
    assert_outcomes(project.table("impressions"), truth[truth.ts.dt.day == 1])


def test_ids_that_do_not_match_are_refused(spark, tmp_path):
    shown, events = random_streams(4)
    outcome = configured(tmp_path, shown, events.assign(item="v" + events.item.astype(str)), complete=True).attempt()
    assert outcome.code == 3
    assert "with no impression" in outcome.error
