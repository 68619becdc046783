"""Finds a library's modules, and installs what they need."""
