"""One YAML contract for each table."""
