row: an item
partition: fit_date
key: [fit_id, item_id]
columns:
  fit_date: {type: date, description: The last day that the fit read}
  fit_id: {type: string, description: The fit}
  item_id: {type: string, description: The item}
  impressions: {type: bigint, min: 1, description: "Its impressions, with no decay"}
  positives: {type: bigint, min: 0, description: "Its clicks, with no decay"}
  watch_seconds: {type: double, unit: seconds, min: 0, description: "Its clicks' capped watch time, with no decay; 0 where that is not mapped"}
  item_probability: {type: double, min: 1.0e-300, max: 1, description: Its share of the positives; half a count if it has none}
  log_q: {type: double, min: -700, max: 0, description: The natural logarithm of that share}
