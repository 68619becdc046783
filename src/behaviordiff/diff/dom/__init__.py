"""Compares the DOM."""
