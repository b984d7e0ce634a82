"""The stated limits. They sit above real use, and bound what reaches the driver."""

from datetime import date, timedelta

MAX_POSITION = 1_000
MAX_SEGMENTS = 1_000
MAX_RANGE_DAYS = 10_000
MAX_DURATION_BUCKETS = 200
MAX_GENRES = 1_000
MAX_CANDIDATES_PER_USER = 100_000
MAX_SECONDS = 1_000_000
MAX_OUTCOME_WINDOW = timedelta(days=30)

# Times outside these years are placeholders (epoch zero) or another unit, and the bounds let one number's size
# tell seconds from milliseconds.
EARLIEST_DAY = date(1980, 1, 1)
LATEST_DAY = date(2099, 12, 31)

# Above this a lookup table is joined by a shuffle, so that the driver's memory does not grow with it.
MAX_BROADCAST_ROWS = 3_000_000
