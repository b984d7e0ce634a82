from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from trueup.transforms import values

INSTANT = datetime(2026, 3, 2, 23, 30, tzinfo=UTC)
EPOCH = int(INSTANT.timestamp())


def read(spark, reader, logged, *arguments):
    rows = spark.createDataFrame(pa.table({"value": logged}))
    return rows.select(reader(F.col("value"), rows.schema[0].dataType, *arguments)).toArrow()[0].to_pylist()


@pytest.mark.parametrize(
    "logged",
    [
        [EPOCH, EPOCH * 10**3, EPOCH * 10**6, EPOCH * 10**9 + 999],
        [float(EPOCH), EPOCH * 1e3],
        ["2026-03-02T23:30:00Z", "2026-03-02 23:30", "2026-03-03T08:30:00+09:00", str(EPOCH * 1000)],
        [INSTANT],
    ],
)
def test_every_spelling_of_one_instant(spark, logged):
    assert read(spark, values.as_timestamp, logged, "Asia/Tokyo") == [INSTANT] * len(logged)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/Los_Angeles"])
@pytest.mark.parametrize("logged", [["2026-03-02", "20260302"], [20260302], [date(2026, 3, 2)]])
def test_a_bare_day_stays_that_day(spark, logged, zone):
    days = read(spark, lambda *value: values.day_of(values.as_timestamp(*value, zone), zone), logged)
    assert set(days) == {date(2026, 3, 2)}


def test_the_time_zone_cuts_the_days(spark):
    assert read(spark, lambda value, _: values.day_of(value, "Asia/Tokyo"), [INSTANT]) == [date(2026, 3, 3)]


def test_what_is_no_time_has_no_day(spark):
    assert set(
        read(spark, values.as_day, ["03/04/2026", "12:30", "2026", "0", "-5", "2026-02-30", "2026030210", "", None])
    ) == {None}


def test_ids(spark):
    assert read(spark, values.as_text, [7.0, 7.5, float("nan"), 1e15]) == ["7", "7.5", None, "1000000000000000"]
    assert read(spark, values.as_text, ["007", " ", "NA", "7.0", "v1.0"]) == ["007", None, "NA", "7", "v1.0"]
    assert read(spark, values.as_text, [2**53 + 1]) == ["9007199254740993"]


def test_flags(spark):
    logged = {"true": True, "Yes": True, "1.0": True, "2": True, "0": False, "no": False, "0.5": None, "-1": None}
    assert read(spark, values.as_flag, list(logged)) == list(logged.values())
