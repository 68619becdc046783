"""The stacks that run on PHP."""
