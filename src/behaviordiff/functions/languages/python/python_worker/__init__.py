"""The worker for Python. It runs in a side's own environment, so it uses the standard library alone."""
