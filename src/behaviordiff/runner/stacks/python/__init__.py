"""Python: its interpreters and environments, and the stacks that run on it."""
