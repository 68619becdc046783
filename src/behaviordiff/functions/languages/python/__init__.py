"""Calls functions that are written in Python."""
