"""Compares what the sides did after the same actions."""
