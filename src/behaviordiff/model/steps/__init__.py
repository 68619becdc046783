"""The records of actions and of what they led to."""
