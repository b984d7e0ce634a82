import pandas as pd

from trueup.config import load_config
from trueup.onboarding.draft import draft_configuration

ROWS = 40


def drafted(tmp_path, columns, arrays=(), folders=()):
    sample = pd.DataFrame({name: (values * ROWS)[:ROWS] for name, values in columns.items()})
    draft = draft_configuration("my logs: #1", sample, arrays, folders)
    (tmp_path / "trueup.yaml").write_text(draft.text)
    return draft, None if draft.missing else load_config(tmp_path / "trueup.yaml")


def test_units_and_the_first_position_are_guessed_and_doubts_are_marked(tmp_path):
    columns = {
        "dt": ["2026-03-01"],
        "eventTime": ["13/03/2026 10:00"],
        "`Video ID`": ["7", "8"],
        "rank": ["0", "1"],
        "is_click": ["true", "false"],
        "watch_time": ["15000", "0"],
        "length_ms": ["60000"],
    }
    draft, config = drafted(tmp_path, columns, folders=["dt"])
    assert config.logs.columns.mapped == {
        "timestamp": "eventTime",
        "item_id": "`Video ID`",
        "position": "rank + 1",
        "clicked": "is_click",
        "watch_seconds": "watch_time / 1000",
        "duration_seconds": "length_ms / 1000",
    }
    assert (config.logs.date_partition, config.logs.date_order) == ("dt", "dmy")
    assert config.logs.path.endswith("my logs: #1")
    assert [doubt.split(":")[0] for doubt in draft.doubts] == ["watch_seconds"]


def test_parallel_lists_are_exploded_and_a_history_is_not(tmp_path):
    columns = {"ts": ["1772618400"], "items": [["a", "b", "c"]], "clicks": ["0|1|0"], "history": [["x"]]}
    logs = drafted(tmp_path, columns, arrays=["items", "history"])[1].logs
    assert logs.explode == {"items": "items", "clicks": "split(clicks, '[|]')"}
    assert (logs.columns.item_id, logs.columns.position, logs.columns.clicked) == ("items", "index", "clicks")


def test_clicks_among_the_events_become_outcomes(tmp_path):
    columns = {"ts": ["1772618400"], "action": ["impression", "click"], "user": ["u"], "object.item_id": ["a"]}
    config = drafted(tmp_path, columns)[1]
    assert (config.logs.where, config.outcomes[0].where) == ("action = 'impression'", "action = 'click'")
    assert config.outcomes[0].columns.item_id == "object.item_id"


def test_what_cannot_be_guessed_is_left_to_fill_in(tmp_path):
    assert drafted(tmp_path, {"_c0": ["2026-03-01 10:00"], "_c1": ["x"]})[0].missing == ["item_id", "clicked"]


def test_times_and_queries_with_spaces_are_no_lists(tmp_path):
    columns = {"ts": ["2026-03-02 10:00:00"], "query": ["big red shoes"], "items": ["[1, 2]"], "clicks": ["0|1"]}
    logs = drafted(tmp_path, columns)[1].logs
    assert logs.explode == {"items": "from_json(items, 'array<string>')", "clicks": "split(clicks, '[|]')"}
    assert (logs.columns.timestamp, logs.columns.context) == ("ts", "query")
    assert "item_id" in drafted(tmp_path, {"ts": ["1772618400"], "items": [[]]}, arrays=["items"])[0].missing


def test_a_shared_query_id_a_short_year_and_minutes(tmp_path):
    columns = {"ts": ["26/03/04"], "query_id": ["q"], "user": ["u", "v"], "item": ["a"], "watch_minutes": ["2.5"]}
    logs = drafted(tmp_path, columns)[1].logs
    assert (logs.columns.request_id, logs.columns.context, logs.date_order) == (None, "query_id", None)
    assert logs.columns.watch_seconds == "watch_minutes * 60"
