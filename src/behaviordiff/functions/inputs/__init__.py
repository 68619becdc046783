"""Generates, spells and simplifies calls, in any language."""
