row: an item on a day (internal)
partition: event_date
columns:
  event_date: {type: date, description: The day}
  source_hash: {type: bigint, description: A hash of the impressions and settings that the row was counted from}
  item_id: {type: string, description: The item}
  impressions: {type: bigint, min: 1, description: Its impressions}
  positives: {type: bigint, min: 0, description: Its clicks}
  watch_ms: {type: bigint, min: 0, description: Its clicks' capped watch time}
