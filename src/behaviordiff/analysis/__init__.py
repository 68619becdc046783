"""Builds a run folder's report, with no browser."""
