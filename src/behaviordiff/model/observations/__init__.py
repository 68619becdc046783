"""The records that signals store with a sample or a step."""
