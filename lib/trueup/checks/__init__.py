"""Figures measured on a frame, and the Great Expectations suites that judge them."""
