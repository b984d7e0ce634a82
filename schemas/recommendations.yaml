row: a slot of a re-ranked list
partition: fit_date
key: [fit_id, user_id, rank]
columns:
  fit_date: {type: date, description: The last day of the range}
  fit_id: {type: string, description: The fit whose curve and interests were used}
  user_id: {type: string, description: The user}
  rank: {type: int, min: 1, max: 1000, description: 1 is the top}
  item_id: {type: string, description: The item}
  score: {type: double, min: -1.0e+300, max: 1.0e+300, description: The model's score}
  probability: {type: double, required: false, min: 0, max: 1, description: "The calibrated chance of a true label in the top slot; null where no score has a label"}
