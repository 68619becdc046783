"""What only one side has: using it, judging it, and saying what it does."""
