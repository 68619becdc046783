"""What the action says to GitHub."""
