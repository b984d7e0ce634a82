row: a fitted sigmoid
partition: fit_date
key: [fit_id, genre]
may_be_empty: true
columns:
  fit_date: {type: date, description: The last day of the range}
  fit_id: {type: string, description: The fit whose curve and interests were used}
  genre: {type: string, required: false, description: Null for the sigmoid of all rows}
  slope: {type: double, min: 1.0e-300, max: 1.0e+300, description: "The probability is `sigmoid(slope × score + intercept)`"}
  intercept: {type: double, min: -1.0e+300, max: 1.0e+300, description: See `slope`}
  rows: {type: bigint, min: 1, description: The labelled rows}
  positives: {type: bigint, min: 1, description: Those with a true label}
  error_before: {type: double, min: 0, description: "The calibration error of the scores: as they are if all lie in [0, 1], else as logits"}
  error_after: {type: double, min: 0, description: "That of the probabilities, on the same rows"}
