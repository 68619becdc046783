"""Lays a report out as Markdown, HTML and terminal text."""
