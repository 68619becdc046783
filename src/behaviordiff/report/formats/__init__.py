"""Lays the content out as Markdown, HTML and terminal text, and runs reporter plugins."""
