"""From counts of clicks by position to a curve for each segment, or a refusal."""
