"""NumPy on small aggregates. Nothing here needs Spark."""
