import json
from dataclasses import replace

import pandas as pd

from trueup.simulate.rankers import SCENARIOS, simulate

NAMES = ["request_id", "user_id", "context", "item_id", "position", "ranker_version", "clicked"]
COLUMNS = {"timestamp": "ts"} | {name: name for name in NAMES}


def log_of(name, **changes):
    scenario = replace(SCENARIOS[name], rows=60_000, slots=4, queries=100, **changes)
    return simulate(scenario, seed=1).rename(columns={"timestamp": "ts"})


def on(day):
    return "--from", f"2026-03-0{day}", "--to", f"2026-03-0{day}"


def test_bots_are_quarantined_without_counting_as_faults(project):
    log = log_of("side by side, 2% bots", days=2, bot_share=0.1)
    project.write_days(log).configure(COLUMNS, {"max_daily_requests_per_user": 20})
    assert project.run("ingest").job("ingest")["quarantined"] == (log.user_id < 0).sum() > 0.05 * len(log)
    assert len(project.table("impressions")) == (log.user_id >= 0).sum()
    assert set(project.table("quarantine").reasons.explode()) == {"the user is above max_daily_requests_per_user"}


def test_a_curve_is_carried_up_to_its_age_and_then_the_run_is_refused(project):
    log = log_of("personalised search, 20% swapped", days=3, swapped_share=0.6)
    after_experiment = log.ts.dt.day > 1
    log["original_position"] = log.original_position.mask(after_experiment)
    columns = COLUMNS | {"original_position": "original_position"}
    project.write_days(log).configure(columns, window_days=1, position={"max_carry_days": 1})
    project.run("propensity", *on(1))
    assert (
        "carried from the fit of 2026-03-01"
        in project.run("propensity", *on(2)).job("propensity")["details"]["notes"][0]
    )
    measured, carried = (rows.sort_values("position") for _, rows in project.table("propensities").groupby("fit_date"))
    assert (set(measured.evidence), set(carried.evidence)) == ({"randomized"}, {"carried"})
    pd.testing.assert_series_equal(measured.propensity, carried.propensity, check_index=False)

    too_old = project.attempt("propensity", *on(3))
    assert too_old.code == 3
    assert "position.max_carry_days" in too_old.error
    first = project.table("runs").query("job == 'propensity'").sort_values("started_at").iloc[0]
    assert "personalisation" in json.loads(first.details)["curves"]["all"]["not_used"]["concurrent"]
