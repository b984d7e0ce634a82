row: a valid impression, once
partition: event_date
columns:
  event_date: {type: date, description: "`date_partition`, or the day of `timestamp` in `timezone`"}
  timestamp: {type: timestamp, description: When the item was shown}
  request_id: {type: string, required: false, description: The list that the item was shown in}
  user_id: {type: string, required: false, description: Who saw it}
  item_id: {type: string, description: What was shown}
  context: {type: string, required: false, description: What makes two lists comparable}
  segment: {type: string, description: "`all` where it is not mapped, and `unknown` where it is blank"}
  position: {type: int, required: false, min: 1, max: 1000, description: 1 is the top}
  ranker_version: {type: string, required: false, description: The ranker that ordered the list}
  randomized: {type: boolean, description: The list's order was shuffled}
  original_position: {type: int, required: false, min: 1, max: 1000, description: The position before a random swap}
  clicked: {type: boolean, description: True on every row where it is not mapped}
  watch_seconds: {type: double, unit: seconds, required: false, min: 0, max: 1000000, description: "As logged, with no cap"}
  duration_seconds:
    {type: double, unit: seconds, required: false, min: 0, max: 1000000, description: "From the log, else from the catalogue; null is unknown"}
  ingest_hash: {type: bigint, required: false, description: A hash of the settings that the day was ingested with}
  carried_hash: {type: bigint, required: false, description: "A hash of the names in `keep` and `labels` at that time"}
  content_hash: {type: bigint, required: false, description: A hash of the day's rows}
