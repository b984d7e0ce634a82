"""The HTML report, drawn from the records in `runs`."""
