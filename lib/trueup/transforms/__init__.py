"""Functions from DataFrames to DataFrames, with no paths, clock or writes."""
