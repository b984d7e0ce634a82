"""A fourth day arrives at a warehouse that has three."""

import pandas as pd
import pytest

import reference

NEW_DAY = ["--from", "2026-03-04", "--to", "2026-03-04"]
GOOD = reference.random_log(seed=6, requests=800, days=1).pipe(lambda log: log.assign(ts=log.ts + pd.Timedelta(days=3)))
GOOD = GOOD.dropna().query("watched >= 0")


@pytest.mark.parametrize(
    ("day", "code", "cause"),
    [
        (GOOD[:0], 3, "holds no impressions for 2026-03-04"),
        (GOOD.assign(click=False), 3, "click rate of 0.00%"),
        (GOOD.assign(watched=GOOD.watched * 1000, length=0), 3, "A typical play lasts"),
        (GOOD.drop(columns="request"), 3, "`request_id` has a value on 0%"),
        (GOOD.assign(rank=GOOD["rank"].astype(str)), 2, "[rank]"),
    ],
    ids=["no rows", "no clicks", "milliseconds", "column gone", "column retyped"],
)
def test_it_is_refused_and_what_was_published_stays(finished, copy, day, code, cause):
    outcome = copy.write_days(day).attempt("run", *NEW_DAY)
    assert (outcome.code, cause in outcome.error) == (code, True), outcome.error
    for table in ("impressions", "training_set"):
        assert copy.version(table) == finished.version(table)


def test_a_small_day_is_refused_until_it_is_forced_on_the_record(copy):
    refused = copy.write_days(GOOD[:300]).attempt("ingest", *NEW_DAY)
    assert refused.code == 3
    assert "volume changed" in refused.error
    assert "--force" in refused.error
    copy.configure(reference.COLUMNS, {"date_partition": "dt", "skip_days": ["2026-03-04"]})
    assert copy.run("ingest", "--from", "2026-03-03", "--to", "2026-03-04").job("ingest")["details"]["days"] == 1
    copy.configure(reference.COLUMNS, {"date_partition": "dt"}).run("ingest", *NEW_DAY, "--force")
    assert copy.table("runs").sort_values("started_at").forced.tolist()[-3:] == [False, False, True]
