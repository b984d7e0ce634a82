row: a day of impressions, in the figures that later days are compared with (internal)
key: [event_date]
columns:
  event_date: {type: date, description: The day}
  ingest_hash: {type: bigint, description: A hash of the settings that the day was ingested with}
  rows: {type: bigint, min: 1, description: Its impressions}
  clicks: {type: bigint, min: 0, description: Its clicks}
  top_rows: {type: bigint, min: 0, description: Its impressions at position 1}
  top_clicks: {type: bigint, min: 0, description: Their clicks}
  plays: {type: bigint, min: 0, description: Its clicks with a watch time above zero}
  log_watch_sum: {type: double, description: The sum of ln(watch seconds) over those}
  filled: {type: "map<string,bigint>", description: The rows that have a value in each column}
