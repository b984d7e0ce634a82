row: a job's run
key: [run_id, job, last_day]
columns:
  run_id: {type: string, description: Shared by the jobs of one command}
  job: {type: string, description: The job's name}
  status: {type: string, values: [succeeded, skipped, refused, failed], description: How it ended}
  message: {type: string, required: false, description: "Why it was skipped, was refused or failed"}
  started_at: {type: timestamp, description: When it started}
  seconds: {type: double, unit: seconds, min: 0, description: How long it took}
  first_day: {type: date, required: false, description: The start of the range}
  last_day: {type: date, required: false, description: The end of the range}
  fit_id: {type: string, required: false, description: The fit that it made or applied}
  forced: {type: boolean, description: It had `--force` and a check failed}
  rows_read: {type: bigint, required: false, min: 0, description: "`ingest` only: kept + duplicates + quarantined"}
  rows_kept: {type: bigint, required: false, min: 0, description: "`ingest` only"}
  duplicates: {type: bigint, required: false, min: 0, description: "`ingest` only"}
  quarantined: {type: bigint, required: false, min: 0, description: "`ingest` only"}
  rows_written: {type: bigint, min: 0, description: Rows published to the job's table}
  checks: {type: string, description: "JSON: each check's table, name, value, bounds and result"}
  details: {type: string, description: "JSON: the job's own figures, as in the `--json` summary"}
  chart: {type: string, description: "JSON: the aggregates that the report draws"}
  config_fingerprint: {type: string, description: A hash of the settings that affect rows}
  input_versions: {type: string, description: "JSON: the Delta version, or a hash of the file names, of each input"}
