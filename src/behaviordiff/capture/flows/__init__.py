"""Runs the user's interactions file against the browser, in a Node helper."""
