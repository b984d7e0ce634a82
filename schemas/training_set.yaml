row: an impression, with its labels and weights
extends: impressions
partition: event_date
columns:
  fit_date: {type: date, description: The date of the fit that labelled the row}
  fit_id: {type: string, description: That fit}
  label_hash: {type: bigint, description: A hash of the settings that decide the labels and weights}
  watch_weight:
    {type: double, min: 0, max: 1000000, description: "Capped watch seconds for a click and 1 otherwise: the published weight, for the label `clicked`"}
  propensity: {type: double, min: 0.000001, max: 100, description: The slot's chance of being examined; 1 where position is not corrected}
  ipw: {type: double, min: 0.01, max: 1000000, description: "`1 / propensity`, capped at `max_ipw`"}
  position_feature: {type: int, min: -1, max: 1000, description: "The position, or -1 (its value at serving) for a hashed tenth of the requests"}
  gain: {type: double, unit: seconds, min: 0, max: 1.0e+12, description: "`clicked` × capped watch seconds × `ipw`: watch time as if in the top slot"}
  soft_label: {type: double, min: 0, max: 1, description: "`gain / (1 + gain)`"}
  sample_weight: {type: double, min: 1, max: 1.1e+12, description: "`1 + gain`. With `soft_label`, a logistic model's odds are expected watch seconds"}
  duration_bucket: {type: int, min: 0, max: 200, description: From 1; 0 is unknown duration}
  watch_quantile:
    {type: double, required: false, min: 0, max: 1, description: "The mid-rank of the watch time among the bucket's clicks; 0 for no click; null where duration is not corrected"}
  watch_decile: {type: int, required: false, min: 0, max: 10, description: "1 to 10; 0 for no click; null where duration is not corrected"}
  duration_label:
    {type: double, required: false, min: 0, max: 1000000, description: "The label that `duration.label` names; 0 for no click; null where duration is not corrected, and for the `completion` of an unknown duration"}
  item_probability: {type: double, min: 1.0e-300, max: 1, description: The item's share of the positives}
  log_q: {type: double, min: -700, max: 0, description: Its natural logarithm}
