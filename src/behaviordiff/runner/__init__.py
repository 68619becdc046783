"""Checks out, installs, builds, serves and stops the two sides."""
