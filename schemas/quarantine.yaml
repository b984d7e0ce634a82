row: a rejected row
partition: event_date
may_be_empty: true
columns:
  event_date: {type: date, required: false, description: Null where the row has no readable day}
  reasons: {type: array<string>, description: Every rule that the row breaks}
  raw: {type: string, description: "The row as read, in JSON; for a malformed line, the line"}
  source_file: {type: string, description: "The file that held it, or the table's name"}
