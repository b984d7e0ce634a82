import pytest

from trueup.checks.features import leak_check
from trueup.config import Config, validated


@pytest.mark.parametrize(
    ("columns", "kept", "leaks"),
    [
        ({"clicked": "outcome.click"}, "outcome", 1),
        ({"clicked": "item.click"}, "item.price", 0),
        ({"watch_seconds": "play / 1000", "duration_seconds": "play / share"}, "play", 1),
        ({"watch_seconds": "share * length", "duration_seconds": "length"}, "length", 0),
        ({"clicked": "play >= least(length, 7000)", "duration_seconds": "length"}, "length", 0),
    ],
)
def test_a_feature_that_gives_an_outcome_is_found(columns, kept, leaks):
    logs = {"path": "logs", "columns": {"timestamp": "ts", "item_id": "id", **columns}, "keep": [kept]}
    assert leak_check(validated(Config, {"warehouse": "tables", "logs": logs})).value == leaks
