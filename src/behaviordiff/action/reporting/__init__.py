"""Takes a result to its readers on GitHub, and answers their commands."""
