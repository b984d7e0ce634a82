row: a duration tick and watch-time tick on a day (internal)
partition: event_date
may_be_empty: true
columns:
  event_date: {type: date, description: The day}
  source_hash: {type: bigint, description: A hash of the impressions and settings that the row was counted from}
  duration_tick: {type: int, required: false, min: 0, description: Null is unknown duration}
  watch_tick: {type: int, min: 0, description: The capped watch time}
  clicks: {type: bigint, min: 1, description: The clicks at those ticks}
