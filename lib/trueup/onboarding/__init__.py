"""Guesses a configuration from a sample of the logs. It needs no Spark."""
