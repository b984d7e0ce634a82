"""Logs from a simulated product whose truth is known."""
