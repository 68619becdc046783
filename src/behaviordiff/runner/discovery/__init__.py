"""Finds the pages to compare."""
