row: one count about a segment's positions on a day (internal)
partition: event_date
columns:
  event_date: {type: date, description: The day}
  source_hash: {type: bigint, description: A hash of the impressions and settings that the row was counted from}
  segment: {type: string, description: The segment}
  measure:
    type: string
    values:
      - impressions
      - clicks
      - same_version_rows
      - clicked_lists
      - lists_ending_in_click
      - chance_of_ending_in_click
      - rows_of_lists
      - slots_of_lists
      - randomized
      - across_versions
      - within_version
    description: What is counted. The last three are flows
  fold: {type: int, required: false, min: 0, max: 63, description: A flow's group for the jackknife}
  position: {type: int, required: false, min: 1, max: 1000, description: "The position; for a flow, the clicked one; for a list, its last"}
  other_position: {type: int, required: false, min: 1, max: 1000, description: The position that a flow compares it with}
  amount: {type: bigint, min: 0, description: "The count; for a flow, in millionths of a click"}
  clicks: {type: bigint, required: false, min: 0, description: "For a flow, the clicks behind it; each is on one row only"}
