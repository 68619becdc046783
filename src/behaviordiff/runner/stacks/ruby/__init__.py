"""The stacks that run on Ruby."""
