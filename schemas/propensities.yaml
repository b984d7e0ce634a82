row: a segment and position
partition: fit_date
key: [fit_id, segment, position]
columns:
  fit_date: {type: date, description: The last day that the fit read}
  fit_id: {type: string, description: "Follows from the fit's days, their contents and the settings"}
  segment: {type: string, description: The segment}
  position: {type: int, min: 1, max: 1000, description: 1 is the top}
  propensity: {type: double, min: 0.000001, max: 100, description: "The chance of being examined, relative to the top"}
  lower: {type: double, required: false, min: 0, description: The low end of the 95% interval; null for a given curve}
  upper: {type: double, required: false, min: 0, description: The high end}
  evidence:
    type: string
    values: [randomized, concurrent, rollout, given, pooled, interpolated, carried, pivot, adjacent_chain, all_pairs]
    description: Where the value comes from
  clicks:
    {type: bigint, min: 0, description: "The clicks at this position that the evidence compares with another position; from position 64, those of its band"}
  measured_on: {type: date, description: "`fit_date`, or for a carried curve the date of the fit that measured it"}
  curve_hash: {type: bigint, description: A hash of the settings that two fits must share for a curve to be carried}
