"""Guesses from the source what a search should try first. No guess decides a result."""
