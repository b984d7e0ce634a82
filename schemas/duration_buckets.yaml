row: a duration bucket
partition: fit_date
key: [fit_id, duration_bucket]
columns:
  fit_date: {type: date, description: The last day that the fit read}
  fit_id: {type: string, description: The fit}
  duration_bucket: {type: int, min: 0, max: 200, description: From 1; 0 is unknown duration}
  min_seconds: {type: double, unit: seconds, required: false, min: 0, description: "The lower edge, included; null for bucket 0"}
  max_seconds: {type: double, unit: seconds, required: false, min: 0, description: "The upper edge, which is the next bucket's lower edge"}
  rows: {type: bigint, min: 1, description: The clicks in the bucket}
  watch_seconds: {type: array<double>, unit: seconds, description: "The capped watch times that occur, rounded to ticks, rising"}
  watch_rows: {type: array<bigint>, description: The clicks at each of those watch times}
