"""Decides which exports to call, and with what."""
