"""Tells what varies by itself from what a pull request changed."""
