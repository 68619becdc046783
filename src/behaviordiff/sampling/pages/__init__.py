"""Compares pages as they load."""
