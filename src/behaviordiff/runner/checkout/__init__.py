"""Gives each side a copy of its own."""
