"""The player, which takes actions on one side and records what each leads to."""
