"""Reduces impressions to the counts that identify a position curve."""
