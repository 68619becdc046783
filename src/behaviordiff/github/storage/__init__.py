"""The files that GitHub keeps for the action: artifacts, caches, trends and pictures."""
