from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.transforms.duplicates import SUSPECT, mark_suspects, most_engaged, repeated_slots, row_hash

SCHEMA = (
    "day int, request_id string, user_id string, second int, item_id string, position int, "
    "clicked boolean, watch_seconds double"
)
# Few values, so that keys collide. Positions 1 and 65 share a bit.
ROW = st.tuples(
    st.integers(0, 1),
    st.sampled_from([None, "r"]),
    st.sampled_from([None, "u"]),
    st.integers(0, 1),
    st.sampled_from("ab"),
    st.sampled_from([None, 1, 2, 65]),
    st.booleans(),
    st.sampled_from([0.0, 5.0]),
)


def identity(number, row):
    day, request, user, second, item, position = row[:6]
    if request:
        return day, request, item, position
    return (day, user, second, item, position) if user else number


@settings(max_examples=12)
@given(st.lists(ROW, min_size=10, max_size=80))
def test_the_most_engaged_row_of_each_impression_is_kept(spark, log):
    rows = spark.createDataFrame(log, SCHEMA)
    rows = rows.selectExpr("*", "date_from_unix_date(day) AS event_date", "timestamp_seconds(second) AS timestamp")
    marked = mark_suspects(rows, repeated_slots(rows))
    kept = marked.where(~marked[SUSPECT]).unionByName(most_engaged(marked.where(SUSPECT))).collect()

    best = {}
    for number, row in enumerate(log):
        best[identity(number, row)] = max(row[6:], best.get(identity(number, row), row[6:]))
    assert len(kept) == len(best)
    assert sorted(tuple(row[6:8]) for row in kept) == sorted(best.values())
    assert all(best[key] == tuple(row[6:8]) for row in kept if (key := identity(None, row)))


def test_rows_that_differ_in_where_their_nulls_are_hash_differently(spark):
    every = list(product([None, 0, 1, 2], repeat=3))
    rows = spark.createDataFrame(every, "a int, b int, c int")
    assert len(set(rows.select(row_hash(rows, rows.columns)).collect())) == len(every)


def test_the_row_hash_is_the_one_that_stored_days_were_stamped_with(spark):
    """A change would make every stored day stale."""
    rows = spark.sql("SELECT 'v1' AS item, 3 AS position, CAST(NULL AS DOUBLE) AS seconds, map('a', 1) AS tags")
    assert rows.select(row_hash(rows, rows.columns)).head()[0] == -3453471096784460303
