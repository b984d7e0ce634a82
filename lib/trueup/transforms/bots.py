"""Users who make more requests in a day than a person does."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def find_bots(rows: DataFrame, max_daily_requests: int) -> DataFrame:
    """`event_date` and `user_id`."""
    return daily_requests(rows).where(F.col("requests") > max_daily_requests).drop("requests")


def daily_requests(rows: DataFrame) -> DataFrame:
    """Rows with no `request_id` make one request for each timestamp."""
    request = F.xxhash64("request_id", F.when(F.col("request_id").isNull(), F.col("timestamp")))
    users = rows.where("event_date IS NOT NULL AND user_id IS NOT NULL").groupBy("event_date", "user_id")
    return users.agg(F.count_distinct(request).alias("requests"))
