"""Runs the commands of each side, and keeps its server up."""
