"""Finds exports and calls them, in one thin worker for each language."""
