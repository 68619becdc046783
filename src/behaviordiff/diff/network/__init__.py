"""Compares requests and their answers."""
