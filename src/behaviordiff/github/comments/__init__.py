"""The comments of a pull request: the report, what it remembers, and the acceptances."""
