"""Decides which requests may be sent to a backend that nobody asked us to write to."""
