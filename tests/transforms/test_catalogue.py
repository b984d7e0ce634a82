import pytest

from trueup.config import Items
from trueup.frames import MALFORMED_LINE
from trueup.transforms.catalogue import fill_durations, item_durations, unreadable_durations
from trueup.transforms.text_types import TextTypes


def test_the_catalogue_fills_gaps_and_adds_no_rows(spark):
    listed = spark.sql(
        f"SELECT *, CAST(NULL AS STRING) AS {MALFORMED_LINE} FROM VALUES "
        "(1, 9000), (2, 5000), (2, 5000), (3, 1000), (3, 2000), (4, 0) AS listed(id, ms)"
    )
    shown = spark.sql(
        "SELECT * FROM VALUES ('1', 7D), ('2', NULL), ('3', NULL), ('4', NULL), ('5', NULL) "
        "AS shown(item_id, duration_seconds)"
    )
    items = Items(path="items.csv", columns={"item_id": "id", "duration_seconds": "ms / 1000"})
    filled = fill_durations(shown, item_durations(listed, items, TextTypes())).orderBy("item_id").collect()
    assert [row.duration_seconds for row in filled] == [7, 5, None, None, None]


@pytest.mark.parametrize("expression", ["length", "length / 1000"])
def test_text_that_is_no_number_does_not_pass_for_a_blank(spark, expression):
    listed = spark.sql(
        f"SELECT *, CAST(NULL AS STRING) AS {MALFORMED_LINE} FROM VALUES "
        "(1, '12.5'), (2, '12,5'), (3, ''), (4, 'NA'), (5, '45 s') AS listed(id, length)"
    )
    items = Items(path="items.csv", columns={"item_id": "id", "duration_seconds": expression})
    assert [row.id for row in unreadable_durations(listed, items, TextTypes()).collect()] == [2, 5]
