from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from trueup.errors import UsageError
from trueup.transforms.dates import date_order, date_parts, iso_text, spelling_counts
from trueup.transforms.values import as_timestamp

FORMS = [
    "%Y/%m/%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y%m%dT%H%M%SZ",
    "%-d/%-m/%Y %-I:%M:%S %p",
    "%d.%m.%y, %H:%M:%S",
    "%d-%b-%Y %H:%M:%S",
    "%d/%b/%Y:%H:%M:%S +0000",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%B %-d, %Y %I:%M:%S%p",
]


def texts(spark, values):
    return spark.createDataFrame(pa.table({"text": values}))


@settings(max_examples=2)
@given(st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=30, max_size=30))
def test_every_spelling_gives_its_instant(spark, times):
    times = [time.replace(microsecond=0, tzinfo=UTC) for time in [*times, datetime(2026, 3, 4, 12, 5)]]
    rows = texts(spark, [time.strftime(form) for time in times for form in FORMS])
    rows = rows.withColumn("parts", date_parts(F.col("text"), "dmy")).select(
        iso_text(F.col("text"), F.col("parts")).alias("iso")
    )
    read = rows.select(as_timestamp(F.col("iso"), StringType(), "UTC")).toArrow()[0].to_pylist()
    assert read == [time for time in times for _ in FORMS]


@pytest.mark.parametrize(
    ("values", "order"),
    [
        (["2026-03-04 10:00:00", "1772618400"], None),
        (["03/04/2026", "13/04/2026"], "dmy"),
        (["03/04/26", "04/13/26"], "mdy"),
        (["03/04/2026"], UsageError),
        (["26/03/04"], UsageError),
        (["13/04/2026", "04/13/2026"], UsageError),
    ],
)
def test_the_order_comes_from_the_values_or_is_asked_for(spark, values, order):
    counts = texts(spark, values).agg(spelling_counts(F.col("text"))).first()[0]
    if order is UsageError:
        with pytest.raises(UsageError, match=r"logs\.date_order"):
            date_order(counts, None, "logs")
    else:
        assert date_order(counts, None, "logs") == order
