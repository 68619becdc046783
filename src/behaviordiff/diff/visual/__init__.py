"""Compares how pages look."""
