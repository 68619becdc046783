"""Compares accessibility: axe's violations, and the use of the keyboard."""
