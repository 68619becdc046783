"""Generates and shrinks scenarios, given a function that plays one."""
